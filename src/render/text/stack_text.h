/* The default format of `stack`, for people. */
#pragma once

#include "base/writer.h"
#include "render/thread_groups.h"

void write_crash(struct writer *out, const struct crash *crash);

/* A struct thread_frame: its thread's heading, the frame with its number, and its variables. */
void render_frame_text(struct writer *out, const void *result);

/* `verbose` adds each frame's pc and compile id, and each thread's
 * JavaThread* and VM state. */
void write_stack_text(struct writer *out, const struct thread_groups *groups, bool verbose);
