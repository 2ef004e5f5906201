/* The kernel's frames of blocked threads. A stop would wake them, so they are read before it. */
#pragma once

#include "unwind/capture.h"
#include "unwind/sites.h"

/* A zeroed struct is empty. */
struct kernel_stacks {
    struct address_map by_thread;
    struct arena arena;
};

void kernel_stacks_clear(struct kernel_stacks *stacks);

/* Warns if that is not permitted. */
void kernel_stacks_read(struct kernel_stacks *stacks, struct target *target,
                        struct warnings *warnings);

/* NULL unless the thread was captured in the very call in which it was read. */
const struct place *kernel_frames_of(const struct kernel_stacks *stacks, const struct arch *arch,
                                     const struct target_thread *thread);
