/* The threads of a dump, arranged by the stacks that they share. */
#pragma once

#include "base/arena.h"
#include "stack/dump.h"

struct thread_group {
    const struct thread_stack *const *members; /* in the dump's order; at least one */
    size_t count;
};

struct thread_groups {
    const struct dump *dump;
    bool merged; /* if not, every thread is a group of its own, in the dump's order */
    struct thread_group *items;
    size_t count;
};

/* Merging joins threads in the same state with identical stacks, the largest group first. */
bool group_threads(const struct dump *dump, bool merge, struct arena *arena,
                   struct thread_groups *groups);
