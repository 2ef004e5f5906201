/* Whatever a thread can wait for: a lock, a permit, a task, another thread, a descriptor. */
#pragma once

#include "analysis/report/findings.h"
#include "unwind/dump.h"

typedef ARENA_LIST(const struct thread_stack *) thread_list;

/* It decides when a pile-up is worth a finding. */
enum resource_kind {
    RESOURCE_LOCK,
    RESOURCE_CAPACITY, /* a permit, or room in a full queue */
    RESOURCE_EVENT,    /* a latch, a barrier, a future, the end of a thread */
    RESOURCE_SUPPLY,   /* an element or a signal, for which idle consumers wait too */
    RESOURCE_IO,
    RESOURCE_OTHER, /* its own analysis reports it */
};

/* All that wait for the same thing share one. Its texts have no full stop, and may be NULL. */
struct resource {
    enum resource_kind kind;
    const char *name;  /* never NULL; it follows "waits for": "a permit of the Semaphore <0x...>" */
    const char *doing; /* if that reads better than "waiting for" it: "reading from 10.0.0.5:80" */
    const char *state; /* a clause: "it has no permits left" */
    const char *next;  /* what to do about a deadlock or a pile-up here, in whole sentences */
    uint64_t object;   /* the Java object that is waited on, or 0 */

    /* The threads that must act before a waiter can go on. */
    thread_list holders;
    const char *relation;     /* to them, if it is not "held by": "run by" */
    bool needs_any;           /* one of them would do, as with the workers of a pool */
    bool has_unknown_holders; /* nothing records them, or some of them */
    thread_list suspects;     /* who may be those, if a finding has asked */
    bool lacks_holder;    /* one is recorded, and may be an unmounted thread that was not read */
    const char *dead_end; /* a clause that proves that nobody will ever act */
    bool is_of_stop;      /* all of this was read during the stop, and not after it */
    bool is_private;      /* only a waiter can end its own wait, and only a holder its own hold */

    /* Of a native lock: a word that changes when it changes hands, and what that was. */
    uint64_t watched_address;
    uint32_t watched_value;

    thread_list waiters;
    size_t unlisted;         /* how many more there are, which are not in the graph */
    bool is_stuck;           /* its waiters without a timeout will never go on */
    struct finding *finding; /* that tells of it, so that no other need */
    struct finding *symptom; /* one that follows from these waits, such as a starved pool */
    size_t number;           /* in the graph */
};
