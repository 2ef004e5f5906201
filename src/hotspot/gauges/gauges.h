/*
 * The VM's counters and sizes, as sums of words whose places are found once. One vectored read
 * then gives them all, with no view, and so on any thread.
 */
#pragma once

#include "hotspot/view.h"

#define GAUGE_UNKNOWN UINT64_MAX
#define MAX_TIMED_COLLECTORS 3
#define CAUSE_SIZE 48

enum gauge {
    GAUGE_HEAP_USED,
    GAUGE_HEAP_MAX,
    GAUGE_HEAP_AFTER_CYCLE, /* Shenandoah's, which logs no such thing */
    GAUGE_COLLECTIONS,
    GAUGE_FULL_COLLECTIONS,
    GAUGE_IS_COLLECTING,
    GAUGE_STALLED_THREADS, /* ZGC's */

    GAUGE_CODE_USED,
    GAUGE_CODE_MAX,
    GAUGE_CODE_FULL_COUNT,

    /* These need libjvm's symbols. */
    GAUGE_START_NS, /* of the JVM's CLOCK_MONOTONIC */
    GAUGE_SAFEPOINT_STATE,
    GAUGE_SAFEPOINT_COUNTER,
    GAUGE_COMPILER_STATE,
    GAUGE_SWEPT_METHODS,
    GAUGE_OUT_OF_MEMORY_ERRORS,

    /* These need perf data. Times are in nanoseconds since the VM started. */
    GAUGE_START_DATE_MS,
    GAUGE_SAMPLED_UPTIME, /* through JDK 24 */
    GAUGE_LOADED_CLASSES,
    GAUGE_SAFEPOINTS,
    GAUGE_SAFEPOINT_TIME,
    GAUGE_PAUSE_TIME,
    GAUGE_PAUSE_ENTRY,
    GAUGE_PAUSE_EXIT = GAUGE_PAUSE_ENTRY + MAX_TIMED_COLLECTORS,
    GAUGE_COUNT = GAUGE_PAUSE_EXIT + MAX_TIMED_COLLECTORS
};

/* CompileBroker::CompilerActivity */
enum { COMPILER_STOPPED, COMPILER_RUNS, COMPILER_SHUT_DOWN };

struct gauge_values {
    uint64_t of[GAUGE_COUNT];
    char cause[CAUSE_SIZE]; /* of the collection under way, or else the latest; empty if unknown */
};

struct gauge_term {
    uint64_t address;
    uint8_t size;
    enum gauge gauge;
    int64_t factor;
    size_t span;
};

struct gauges {
    struct target *target;
    ARENA_LIST(struct gauge_term) terms;
    ARENA_LIST(struct span) spans;
    uint64_t constants[GAUGE_COUNT];
    uint64_t cause, last_cause; /* addresses of texts, or 0 */
    struct arena *arena;
    bool out_of_memory;
};

/* What this JVM lacks is just unknown. False without memory. */
bool gauges_locate(struct gauges *gauges, struct view *view, struct arena *arena);

/* False if none could be read. */
bool gauges_read(struct gauges *gauges, struct gauge_values *values);

/* For the files that know the places. An address of 0 and an absent field add nothing. */
void gauge_add(struct gauges *gauges, enum gauge gauge, uint64_t address, uint8_t size,
               int64_t factor);
void gauge_add_field(struct gauges *gauges, enum gauge gauge, uint64_t base, struct vm_field field,
                     int64_t factor);
void gauge_add_constant(struct gauges *gauges, enum gauge gauge, uint64_t value);
void gauge_add_symbol(struct gauges *gauges, enum gauge gauge, struct view *view,
                      const char *linker_name);

void locate_heap_gauges(struct gauges *gauges, struct view *view);
void locate_runtime_gauges(struct gauges *gauges, struct view *view);
