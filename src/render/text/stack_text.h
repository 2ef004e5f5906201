/* The default format of `stack`, for people. */
#pragma once

#include "base/writer.h"
#include "render/thread_groups.h"

void write_crash(struct writer *out, const struct crash *crash);

/* Its thread's heading, the frame with its number, and its variables. */
void write_one_frame(struct writer *out, const struct thread_stack *thread, size_t depth,
                     bool verbose);

/* `verbose` adds each frame's pc and compile id, and each thread's
 * JavaThread* and VM state. */
void write_stack_text(struct writer *out, const struct thread_groups *groups, bool verbose);
