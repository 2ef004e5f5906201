/* The steps of `jmap`. Each is NEEDS_READING. */
#pragma once

#include "commands/framework/command.h"

enum status command_pmap(const struct invocation *call);
enum status print_heap_report(const struct invocation *call);
