/* What watch measures, and what it remembers of the last minute. */
#pragma once

#include "analysis/vitals/vitals.h"
#include "render/json/json.h"

enum measure {
    MEASURE_BLOCKED,
    MEASURE_THREADS,
    MEASURE_CPU,
    MEASURE_CORES,
    MEASURE_GC,
    MEASURE_HEAP,
    MEASURE_HEAP_USED,
    MEASURE_RSS,
    MEASURE_SAFEPOINT,
    MEASURE_DEADLOCK,
    MEASURE_COUNT
};

enum unit { UNIT_COUNT, UNIT_PERCENT, UNIT_CORES, UNIT_BYTES, UNIT_MICROSECONDS, UNIT_NONE };

extern const struct measure_info {
    const char *name; /* in a condition. Two may share one, and then the unit tells them apart */
    const char *key;  /* in JSON */
    const char *heading;
    enum unit unit;
    bool is_trend;       /* of which one instant says little */
    const char *meaning; /* it follows a value */
} MEASURES[MEASURE_COUNT];

#define UNMEASURED (-1.0)

struct reading {
    struct timespec time;
    double of[MEASURE_COUNT];
};

#define REMEMBERED_SECONDS 60
#define KEPT_VITALS 64

/* Zero it first. Both arrays are rings. */
struct history {
    struct reading now;
    struct reading seconds[REMEMBERED_SECONDS + 1]; /* the last one may be incomplete */
    uint64_t second_count;
    struct vitals vitals[KEPT_VITALS];
    uint64_t vitals_count;
};

/* `blocked` may be UNMEASURED. */
void history_add(struct history *history, const struct vitals *vitals, double blocked,
                 bool is_deadlocked);

struct measure_text {
    char text[40];
};

struct measure_text spell_measure(enum measure measure, double value);
struct measure_text spell_utc(struct timespec time); /* "2027-01-02T11:22:33.456Z" */

/* A table of at most so many of the last seconds. */
void write_measure_history(struct writer *out, const struct history *history, unsigned seconds);

/* Members of an open object. */
void json_measure(yajl_gen json, const char *key, enum measure measure, double value);
void json_history(yajl_gen json, const struct history *history);
