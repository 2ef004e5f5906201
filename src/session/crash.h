/* Why a core was dumped. */
#pragma once

#include "target/memory.h"
#include "unwind/dump.h"

/* Whether the core's last signal was a fatal one, and not merely the stop that gcore causes. */
bool target_crashed(const struct target *target);

/* `thread` is the one that took that signal, with its frames. */
struct crash describe_crash(struct memory *memory, const struct thread_stack *thread);
