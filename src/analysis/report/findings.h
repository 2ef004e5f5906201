/* What an analysis has concluded, with its evidence and a next step. Strings may quote the target.
 */
#pragma once

#include "base/arena.h"
#include "base/util.h"

/* The worst first. */
enum severity {
    SEVERITY_PROBLEM, /* proved from the JVM's state */
    SEVERITY_SUSPECT, /* likely; the evidence says what is not known */
    SEVERITY_NOTE,    /* worth knowing, and normal in a healthy JVM */
};

/* Within one severity, causes come before their symptoms. */
enum finding_kind {
    FINDING_CRASH,
    FINDING_OUT_OF_MEMORY,
    FINDING_DEADLOCK,
    FINDING_SAFEPOINT_BLOCKED,
    FINDING_GC_BLOCKED,
    FINDING_EXIT_BLOCKED,
    FINDING_GC_PRESSURE,
    FINDING_LIMIT,
    FINDING_STARVED_POOL,
    FINDING_CONTENTION,
    FINDING_BLOCKED_IO,
    FINDING_HOT_THREAD,
    FINDING_HEAP_SUSPECT,
    FINDING_NATIVE_MEMORY,
    FINDING_KIND_COUNT
};

/* The words that JSON and the library promise to keep. */
const char *severity_name(enum severity severity);
const char *finding_kind_name(enum finding_kind kind);

/* Those that more than one analysis has something to say about. */
enum shared_limit {
    LIMIT_NOT_SHARED,
    LIMIT_CODE_CACHE,
    LIMIT_MAPPINGS,
    LIMIT_CPU_QUOTA,
    LIMIT_THREADS
};

typedef ARENA_LIST(const char *) text_list;

/* A queue this long in every dump is a bottleneck, even if each thread soon gets through. */
#define FEWEST_IN_BOTTLENECK 5

struct finding {
    enum finding_kind kind;
    enum severity severity;
    const char *summary; /* without a full stop */
    text_list threads;   /* their names; those at the cause come first */
    text_list evidence;
    const char *next;     /* whole sentences */
    uint64_t weight;      /* such as bytes; within one kind, the heavier comes first */
    bool ranks_last;      /* within its severity, as any other finding may be its cause */
    bool is_moving;       /* it is only a note because its threads were seen to go on */
    bool is_handed_over;  /* it is only a note because its lock was free */
    bool is_bad_if_stuck; /* it is only a note because nothing shows that the wait lasts */
    enum shared_limit limit;
    struct findings *owner;
    size_t number; /* in the order of adding */
};

/* Set `arena`, and zero the rest. */
struct findings {
    ARENA_LIST(struct finding *) list;
    struct arena *arena;
    bool out_of_memory;
    struct finding discarded;
};

/* Never NULL. Set its `next`. */
struct finding *finding_add(struct findings *findings, enum finding_kind kind,
                            enum severity severity, const char *format, ...)
    __attribute__((format(printf, 4, 5)));

/* These copy the texts too. The first is never NULL. */
struct finding *finding_copy(struct findings *findings, const struct finding *finding);
void findings_copy(struct findings *findings, const struct findings *others);

/* NULL if there is none. */
struct finding *finding_of_limit(const struct findings *findings, enum shared_limit limit);

void finding_remove(struct finding *finding);

void finding_add_thread(struct finding *finding, const char *name);

/* One fact, without a full stop. */
void finding_add_evidence(struct finding *finding, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Puts the worst first: by severity, then by kind, then by the number of threads. */
void findings_rank(struct findings *findings);
