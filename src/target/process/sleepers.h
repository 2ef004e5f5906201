/*
 * Blocked threads that need no stop, or must not have one. Each has told /proc its pc and sp, and
 * it is as good as stopped for as long as the scheduler has not run it again.
 */
#pragma once

#include "target/process/procfs.h"

struct sleeper {
    int id;
    int schedule_file; /* -1 if there are too few descriptors to keep it open */
    bool is_in_call;   /* one that a stop would cut short */
    bool is_dropped;
    struct schedule schedule; /* from before its position was read */
    uint64_t pc, sp;
    struct call_summary call;
};

struct cpu_reading {
    int id;
    uint64_t cpu_ns;
};

typedef ARRAY_OF(struct cpu_reading) cpu_readings;

struct sleepers {
    int process;
    int descriptor_limit;
    ARRAY_OF(struct sleeper) list; /* by ascending id, up to `sorted_count` */
    size_t sorted_count;
    thread_ids listed; /* every thread that was seen, which saves the tracer a scan */
};

/* A zeroed struct can be cleared, too. */
void sleepers_init(struct sleepers *sleepers, int process);
void sleepers_clear(struct sleepers *sleepers);

/*
 * Finds those that need no stop, while the target runs. Each takes a descriptor. The CPU time of
 * every thread that it looks at is added to `readings`, by ascending id.
 */
void sleepers_find(struct sleepers *sleepers, struct target *target, struct sleep_filter filter,
                   cpu_readings *readings);

/* False if it is no longer blocked. It is not included until they are sorted. */
bool sleepers_add_in_call(struct sleepers *sleepers, int id);
void sleepers_sort(struct sleepers *sleepers);

bool sleepers_include(const struct sleepers *sleepers, int id);

/* Drops those that have run, and says whether there were any. */
bool sleepers_drop_woken(struct sleepers *sleepers);

/* Drops those that may be stopped. */
void sleepers_drop_stoppable(struct sleepers *sleepers);
