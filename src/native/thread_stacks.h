/* The stacks that glibc has mapped for threads, from its own lists. It needs no symbols. */
#pragma once

#include "native/modules.h"
#include "target/residency.h"

struct stack_block {
    struct range range; /* with its guard, its thread-local storage and its `struct pthread` */
    int thread_id;      /* in the target's own PID namespace; not above 0 once it has ended */
    bool is_cached;     /* for a new thread */
};

typedef ARRAY_OF(struct stack_block) stack_block_list;

/*
 * Starts at the `struct pthread` of any thread but the first, which has that stack. The process may
 * run, and then some may be missed. It adds none if the C library is another. False without memory.
 */
bool list_stack_blocks(struct memory *memory, const struct residency *residency,
                       const struct modules *modules, uint64_t pthread, struct range stack,
                       stack_block_list *blocks);
