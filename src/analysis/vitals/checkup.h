/* What a health check has seen, and the rules that judge it. docs/health.md has their thresholds.
 */
#pragma once

#include "analysis/process/process_facts.h"
#include "analysis/vitals/health.h"
#include "analysis/vitals/vitals_reader.h"
#include "base/quantity.h"

/* All that is read at either end of the interval, or that a snapshot has kept. */
struct moment {
    struct vitals vitals;
    struct gauge_values gauges;
    recent_events events;
    bool has_events;
    bool is_of_running_jvm;
    uint64_t user_threads, max_map_count;
};

enum collection_cause {
    CAUSE_ALLOCATION,
    CAUSE_REQUEST, /* System.gc(), or a tool */
    CAUSE_METASPACE,
    CAUSE_HUMONGOUS,
    CAUSE_CODE_CACHE,
    CAUSE_COUNT
};

/* What only the readings in between can tell. */
struct polled {
    uint64_t least_heap_used, most_code_used, most_stalled;
    size_t readings, with_compiler_off;
    uint64_t cost_us[CAUSE_COUNT]; /* of the collections that had each cause */
    uint64_t code_cache_collections;
    char cause_names[CAUSE_COUNT][CAUSE_SIZE];
};

struct checkup {
    struct target *target;
    enum heap_kind heap;
    struct moment first, last; /* the same, if there is no interval */
    struct polled polled;
    struct cgroup first_cgroup;

    const struct dump *dump; /* may be NULL */
    struct health *health;
    struct findings *findings;
    struct checklist *checklist;
    struct arena *arena;
};

static inline uint64_t gauge_growth(const struct checkup *checkup, enum gauge gauge) {
    return or_zero(growth_of(checkup->first.gauges.of[gauge], checkup->last.gauges.of[gauge]));
}

static inline struct quantity spell_seconds(double seconds) {
    return spell_duration((uint64_t)(MIN(MAX(seconds, 0), 1e12) * 1e6));
}

/* moments.c */

/* False if the JVM has ended. */
bool moment_read(struct vitals_reader *reader, struct arena *arena, struct moment *moment);

/* False if the snapshot has none. */
bool moment_of_snapshot(const struct snapshot *snapshot, struct arena *arena, struct moment *moment,
                        enum heap_kind *heap);

/* In seconds since the VM started. In a core, this may only be the time of its latest event. */
double time_of_moment(const struct moment *moment);

/* health.c */

/* "`jhsdb-c heap 4242`" */
const char *command_for(const struct checkup *checkup, const char *command);

/* Whether it still loads its classes, which excuses much. */
bool is_starting(const struct checkup *checkup);

/* collections.c */

/* From the text of a cause, or the name of a VM operation. */
enum collection_cause cause_named(const char *text);

/* The latest collections: those of the interval, or a few more if those are too few. */
struct recent_collections {
    size_t count, full_count; /* that the log has */
    double share, span;       /* of the time in their pauses, and that time; negative if unknown */
    double longest, idle;     /* seconds: of one pause, and since the last one */
    double under_way;         /* seconds that the present pause has lasted, or 0 */
    uint64_t first_after, least_after, last_after; /* the heap's use; of the full ones, if any */
    uint64_t mean_freed;
    size_t degenerated; /* Shenandoah's cycles that had to stop the application */
    enum collection_cause cause;
    const char *cause_name; /* NULL if it is unknown */
};

struct recent_collections recent_collections_of(const struct checkup *checkup);

/* Each of these has a file of its own. */
void check_collector(struct checkup *checkup);
void check_errors(struct checkup *checkup);
void check_compiler(struct checkup *checkup);
void check_limits(struct checkup *checkup);
