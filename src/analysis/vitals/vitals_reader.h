/* What a reader of vitals keeps, for the files of this folder. */
#pragma once

#include "analysis/vitals/vitals.h"
#include "hotspot/gauges/gauges.h"
#include "hotspot/gauges/recent_events.h"
#include "hotspot/layout/heap_layout.h"
#include "target/process/procfs.h"

/* The threads of a concurrent collector. */
struct collector_threads {
    thread_ids seen;
    ARRAY_OF(int) schedules; /* open files */
};

struct vitals_reader {
    struct target *target;
    enum heap_kind heap;
    struct gauges gauges;
    struct event_sources events;
    struct gauge_values values; /* as of `latest` */
    struct vitals latest;

    /* For a process */
    int process, statm;
    bool has_cpu_clock;
    clockid_t cpu_clock;
    uint64_t started_us; /* when the VM did, by our clock */
    uint64_t refreshed_us, collections_at_refresh;
    struct collector_threads collector;

    uint64_t safepoint_since_us;
    bool counts_open_safepoint;  /* perf data has counted one more than it has timed */
    uint64_t logged_collections; /* the count when the heap's log last ended with a result */
    struct arena arena;
};

static inline bool is_concurrent(enum heap_kind heap) {
    return heap == HEAP_Z || heap == HEAP_SHENANDOAH;
}

/* Unknown if either is. A count that seems to have gone back has not changed. */
static inline uint64_t growth_of(uint64_t earlier, uint64_t later) {
    return is_measured(earlier) && is_measured(later) ? later - MIN(earlier, later) : VITAL_UNKNOWN;
}

static inline uint64_t or_zero(uint64_t figure) {
    return is_measured(figure) ? figure : 0;
}

/* At most 1; negative if unknown. */
static inline double share_of(uint64_t part, uint64_t whole) {
    return is_measured(part) && is_measured(whole) && whole ? MIN((double)part / (double)whole, 1)
                                                            : -1;
}

struct vitals unknown_vitals(void);

/* process_vitals.c */

void process_vitals_open(struct vitals_reader *reader);
void process_vitals_read(struct vitals_reader *reader, struct vitals *vitals);
void process_vitals_close(struct vitals_reader *reader);
