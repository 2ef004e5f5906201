/* How a JVM fares with its collector, its compiler and its limits. */
#pragma once

#include "analysis/report/checklist.h"
#include "analysis/vitals/vitals.h"

#define MOST_HEALTH_READINGS 64

/* Either may be VITAL_UNKNOWN, as is a limit that is not set. */
struct allowance {
    uint64_t used, limit;
};

struct collection_figures {
    uint64_t count, full_count;
    double share; /* of the time, from 0 to 1; negative if unknown */
};

/* Any figure may be VITAL_UNKNOWN, and any share negative. */
struct health {
    uint64_t interval_us; /* 0 if the JVM was not watched, as in a core */
    struct vitals now;

    uint64_t used_millicpus; /* in the interval */
    double throttled_share;  /* of the cgroup's periods, in the interval or else since it began */

    const char *collector; /* "G1", or NULL */
    struct collection_figures in_interval, since_start;

    struct allowance code_cache; /* bytes */
    struct allowance descriptors;
    struct allowance user_threads; /* against RLIMIT_NPROC */
    struct allowance pids;         /* of the cgroup */
    struct allowance mappings;     /* against vm.max_map_count */

    struct vitals readings[MOST_HEALTH_READINGS]; /* spread over the interval, for a chart */
    size_t reading_count;
};

struct health_check;

/* Starts to watch a JVM that runs, from a thread of its own. It never stops it. NULL on failure. */
struct health_check *health_begin(struct debuggee *debuggee, struct error *error);

/*
 * Ends the check and frees it. `dump` may be NULL, and only serves to name threads. Texts go into
 * the arena of `findings`. A JVM that has ended meanwhile is judged by what was read until then.
 */
void health_end(struct health_check *check, const struct dump *dump, struct health *health,
                struct findings *findings, struct checklist *checklist);

/* Frees it with no result. Accepts NULL. */
void health_abandon(struct health_check *check);

/* Keeps in a snapshot what a check of it will need. False without memory. */
bool save_health(struct snapshot *snapshot, struct debuggee *source);
