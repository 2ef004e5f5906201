/* The threads of a dump, arranged by the stacks that they share. */
#pragma once

#include "analysis/locks/resource.h"

struct thread_group {
    const struct thread_stack **members; /* in the dump's order; at least one */
    size_t count;
    /* The first, with only as much of its frames as is true of all, and its locks among those. */
    const struct thread_stack *shared;
};

/* What all the members' locks at one index have in common. */
struct shared_lock {
    struct frame_lock lock;
    bool objects_differ;
    bool states_differ;                /* it is held by some, and eliminated in others */
    const struct thread_stack *waiter; /* if they wait for it, and for the same owner */
};

struct shared_lock group_lock(const struct thread_group *group, size_t index);

/* What they all wait for. False if there is no such thing, or if their locks already tell of it. */
bool group_resource(const struct thread_group *group, struct resource *shared);

/* NULL unless they all have the same. */
const char *group_stop_detail(const struct thread_group *group);

struct thread_groups {
    const struct dump *dump;
    bool merged; /* if not, every thread is a group of its own, in the dump's order */
    struct thread_group *items;
    size_t count;
};

/*
 * Merging joins threads in the same state at the same Java lines and native functions, however
 * those were compiled. The largest group comes first, and carriers stay apart.
 */
bool group_threads(const struct dump *dump, bool merge, struct arena *arena,
                   struct thread_groups *groups);

/* One frame, shown alone. */
struct thread_frame {
    const struct thread_stack *thread;
    size_t depth;
    bool verbose;
};
