/* Finds virtual threads where the JDK's own thread dump does: in the sets of its containers. */
#pragma once

#include "hotspot/threads/threads.h"

#define MAX_VIRTUAL_THREADS 5000000

struct contained_thread {
    uint64_t object;
    int64_t java_id;
    uint64_t blocker; /* that it is parked on, or 0 */
    bool is_parked, is_timed;
    bool awaits_condition;
    bool is_idle;        /* as it was found, it surely waited for no other thread's lock */
    bool has_lock_stack; /* or may have one. Only once that is known */
};

struct contained_threads {
    ARRAY_OF(struct contained_thread) list; /* each once. Some may be platform threads */
    bool exceeds_limit;                     /* and so the list is not whole */
    bool is_untracked; /* the JVM keeps no set of those that were started directly */
    bool is_damaged;
    bool knows_lock_stacks;
};

/*
 * `platform` may own scopes of threads. The work is bounded by `limit`, however many threads there
 * are. Free `list.items` when done.
 */
struct contained_threads contained_threads_find(struct view *view,
                                                const struct java_threads *platform, size_t limit);

/* It takes another pass over the heap, unless it has been done. */
void contained_threads_find_lock_stacks(struct view *view, struct contained_threads *found);
