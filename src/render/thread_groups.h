/* The threads of a dump, arranged by the stacks that they share. */
#pragma once

#include "base/arena.h"
#include "unwind/dump.h"

struct thread_group {
    const struct thread_stack *const *members; /* in the dump's order; at least one */
    size_t count;
};

/* What all the members' locks at one index have in common. */
struct shared_lock {
    struct frame_lock lock;
    bool objects_differ;
    const struct thread_stack *waiter; /* if they wait for it, and for the same owner */
};

struct shared_lock group_lock(const struct thread_group *group, size_t index);

struct thread_groups {
    const struct dump *dump;
    bool merged; /* if not, every thread is a group of its own, in the dump's order */
    struct thread_group *items;
    size_t count;
};

/* Merging joins threads in the same state with identical stacks, the largest group first. Carriers
 * stay apart. */
bool group_threads(const struct dump *dump, bool merge, struct arena *arena,
                   struct thread_groups *groups);

/* One frame, shown alone. */
struct thread_frame {
    const struct thread_stack *thread;
    size_t depth;
    bool verbose;
};
