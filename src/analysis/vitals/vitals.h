/* A few measures of a running JVM, read with no stop, in a time that does not grow with threads. */
#pragma once

#include "session/debuggee.h"

/* Any figure can be this. */
#define VITAL_UNKNOWN UINT64_MAX

static inline bool is_measured(uint64_t figure) {
    return figure != VITAL_UNKNOWN;
}

/* Counts and times are since the JVM began, unless they say otherwise. */
struct vitals {
    uint64_t time_us; /* of CLOCK_MONOTONIC */
    uint64_t uptime_us;
    uint64_t cpu_us;
    uint64_t allowed_millicpus; /* by affinity and quota: 1500 is one and a half processors */
    uint64_t resident;
    uint64_t threads; /* of the process, and not only Java's */
    uint64_t heap_used, heap_max;
    uint64_t heap_after_collection; /* in use just after the latest one */
    uint64_t collections, full_collections;

    /* Only the differences of these mean anything. They include what is still under way. */
    uint64_t pause_us;         /* of the collector */
    uint64_t stall_us;         /* during which some thread waited for a concurrent collector */
    uint64_t collector_cpu_us; /* of the threads of ZGC or Shenandoah */

    bool is_collecting;    /* in a pause */
    uint64_t safepoint_us; /* how long the present one has been seen for, at least 1; 0 if none */
    uint64_t safepoint_id; /* it is the same for as long as the safepoint is */
};

struct vitals_reader;

/*
 * Finds where the measures lie, which takes some milliseconds. NULL on failure. Afterwards the
 * reader shares nothing with the debuggee but its target's memory, so another thread may use it.
 */
struct vitals_reader *vitals_open(struct debuggee *debuggee, struct error *error);

/* Accepts NULL. Call it before the debuggee is closed. */
void vitals_close(struct vitals_reader *reader);

/*
 * False once the JVM has ended. Without perf data, pauses are timed by these readings, so they
 * should be frequent and regular.
 */
bool vitals_read(struct vitals_reader *reader, struct vitals *vitals);

/* The next three are from 0 to 1, or negative if unknown. */

/* Of the processors that it may use. */
double vitals_cpu_share(const struct vitals *earlier, const struct vitals *later);

/* Of the time: the greater of the pauses and stalls, and the collector's part of the processors. */
double vitals_gc_share(const struct vitals *earlier, const struct vitals *later);

/* Of the heap's maximum: the use after the latest collection, or else the present use. */
double vitals_heap_share(const struct vitals *vitals);
