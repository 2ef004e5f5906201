/* The default format of `stack`, for people. */
#pragma once

#include "base/writer.h"
#include "render/frame_cache.h"
#include "render/thread_groups.h"

void write_crash(struct writer *out, const struct crash *crash);

void write_thread_heading(struct writer *out, const struct thread_stack *thread, bool verbose);

/* What they wait for, their frames and their locks. It sets the cache's `render`. */
void write_group_stack(struct writer *out, struct frame_cache *cache,
                       const struct thread_group *group, bool verbose);

/* A struct thread_frame: its thread's heading, the frame with its number, and its variables. */
void render_frame_text(struct writer *out, const void *result);

/* `verbose` adds each frame's pc and compile id, and each thread's
 * JavaThread* and VM state. */
void write_stack_text(struct writer *out, const struct thread_groups *groups, bool verbose);
