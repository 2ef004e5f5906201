/* The performance counters, which jstat reads too. */
#pragma once

#include "hotspot/layout/settings_layout.h"
#include "hotspot/view.h"

struct perf_counter {
    const char *name;
    uint64_t address; /* of its value */
    const char *text; /* of a string; else NULL */
    bool is_number;   /* HotSpot makes only longs and strings */
    int64_t number;
    enum counter_units units;
    bool is_supported; /* its name is part of a stable interface */
};

struct perf_counters {
    enum { COUNTERS_READY, COUNTERS_OFF, COUNTERS_NOT_YET } state;
    ARRAY_OF(struct perf_counter) list; /* free its items; their strings are in the arena */
    uint64_t overflow;                  /* the bytes of those that the VM had no room for */
};

/* The JVM may run. Damage fails, but leaves those that came before it. */
bool perf_counters_read(struct view *view, struct perf_counters *counters, struct error *error);
