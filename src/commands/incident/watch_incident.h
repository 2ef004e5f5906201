/* What watch does when a condition becomes true. */
#pragma once

#include "base/thread_control.h"
#include "commands/framework/command.h"
#include "commands/incident/watch_conditions.h"
#include "commands/incident/watch_folder.h"

struct incident {
    const struct condition **fired; /* at least one */
    size_t fired_count;
    const struct history *history;
    bool wants_heap;
    uint64_t heap_used;             /* or VITAL_UNKNOWN */
    const struct scheduling *usual; /* is restored for the work that is not urgent */

    /* Results */
    uint64_t pause_us;
    bool is_saved; /* whole */
};

/* Takes a snapshot, writes the reports, and emits a line. It warns of whatever fails. */
void record_incident(struct invocation *call, struct folder *folder, struct incident *incident);
