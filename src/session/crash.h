/* Why a core was dumped. */
#pragma once

#include "unwind/capture.h"
#include "unwind/dump.h"

/* Whether the core's last signal was a fatal one, and not merely the stop that gcore causes. */
bool target_crashed(const struct target *target);

/* The thread must have its frames. Without a fatal signal, the signal's number is 0. */
struct crash describe_crash(struct view *view, const struct captured_thread *captured,
                            const struct thread_stack *thread);

/* Of the frame below a signal frame. False for any other frame. */
bool interrupted_registers(struct view *view, const struct frame *frame,
                           struct registers *registers);
