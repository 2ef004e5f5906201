/* Why a JVM is stuck. Its threads may be ones that the dump leaves out. */
#pragma once

#include "analysis/locks/resource.h"
#include "session/debuggee.h"

enum deadlock_kind {
    DEADLOCK_CYCLE,  /* each thread waits for the next, and the last for the first */
    DEADLOCK_WAITS,  /* through waits other than for the one owner of a lock */
    DEADLOCK_PINNED, /* every carrier waits in the end for one of the last, which are unmounted */
};

struct deadlock {
    enum deadlock_kind kind;
    thread_list threads;
};

/* A lock, or a class that is being initialised. */
struct contention {
    const struct thread_stack *waiter; /* the first */
    size_t waiter_count;
};

struct diagnosis {
    struct findings findings;
    ARENA_LIST(struct deadlock) deadlocks;
    const char *search_gap;               /* why there may be more deadlocks, or NULL */
    const char *missing_virtual;          /* why some virtual threads were not found, or NULL */
    const struct contention *contentions; /* the most waiters first */
    size_t contention_count;
    thread_list reported;     /* the waiters for each resource that a finding tells of */
    thread_list overdue;      /* they hold up a safepoint */
    bool is_handshake;        /* or only a request to some threads */
    thread_list unstopped;    /* they are blocked in the kernel */
    const char *vm_operation; /* may be NULL */
};

/*
 * Finds the virtual threads while the JVM runs, so that a hold which follows at once need read only
 * those that wait for a lock or are waited for. NULL if they are too few to be worth it.
 */
struct virtual_index *virtual_index_create(struct debuggee *debuggee);
void virtual_index_destroy(struct virtual_index *index);

struct diagnosis_options {
    bool all_virtual;
    struct virtual_index *index; /* optional, and from just before the present hold */
    /* Optional. Whether the request's `select` asks for a thread that is not among these. */
    bool (*selects_others)(const struct thread_stack *threads, size_t count,
                           const void *select_context);
};

/*
 * A dump with locks and a diagnosis. It has the unmounted virtual threads that are in a deadlock,
 * or with `all_virtual` all of them, after the other threads. If they are many, a request that
 * selects threads has them searched only if it needs them.
 */
const struct dump *debuggee_diagnose(struct debuggee *debuggee, const struct dump_request *request,
                                     struct diagnosis_options options, struct error *error);

/* Whether it cannot go on until the owner of what it waits for does. */
bool is_held_up(const struct thread_stack *thread);
