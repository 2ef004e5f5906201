/* The commands that walk the heap, as steps of `jmap` and `search`. */
#pragma once

#include "commands/framework/command.h"

/* Each is NEEDS_INSTANT. */
enum status print_histogram(const struct invocation *call);
enum status print_loader_stats(const struct invocation *call);
enum status search_heap(const struct invocation *call, uint64_t value, bool wants_every_place);

/* It follows one queue, and is NEEDS_STILLNESS. */
enum status print_finalizer_info(const struct invocation *call);
