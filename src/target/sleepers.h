/*
 * Threads that need no stop. One that waits on a futex has told /proc its pc and sp, and it is as
 * good as stopped for as long as the scheduler has not run it again.
 */
#pragma once

#include "target/procfs.h"

struct sleeper {
    int id;
    int schedule_file;
    struct schedule schedule; /* from before its position was read */
    uint64_t pc, sp;
};

/* A zeroed struct is empty. */
struct sleepers {
    ARRAY_OF(struct sleeper) list; /* by ascending id */
    thread_ids listed;             /* every thread that was seen, which saves the tracer a scan */
};

/* Finds them while the target runs. Each takes a descriptor, so some may be left out. */
void sleepers_find(struct sleepers *sleepers, struct target *target, int process,
                   struct sleep_judge judge);

bool sleepers_include(const struct sleepers *sleepers, int id);

/* Drops those that have run, and says whether there were any. */
bool sleepers_drop_woken(struct sleepers *sleepers);

void sleepers_clear(struct sleepers *sleepers);
