/*
 * What threads wait for, read again and again while the JVM runs. It proves nothing, since no two
 * threads are read at the same instant.
 */
#pragma once

#include "analysis/locks/diagnosis.h"

/*
 * The threads that wait to enter a monitor, or are parked on a lock. Counting costs about one page
 * for each platform thread at most. Virtual threads are counted less often the more they are.
 */
struct blocked_counter;

/* NULL without memory. Close it before the debuggee; that accepts NULL. */
struct blocked_counter *blocked_counter_open(struct debuggee *debuggee);
void blocked_counter_close(struct blocked_counter *counter);

/* False if it cannot be told just now, as in the middle of a collection. */
bool count_blocked(struct blocked_counter *counter, uint64_t *count);

/* Stops the JVM to look for a deadlock only if lasting waits might be one. Zero it first. */
struct deadlock_watch {
    ARRAY_OF(struct lasting_wait) waits; /* by the thread's id */
    uint64_t next_survey_us, last_stop_us;
    unsigned vain_stops; /* lately */
    bool is_deadlocked;  /* as a stop has proved, and its threads still wait */
};

/* Call it often: it paces itself. It fails if a stop does, and may replace the debuggee's results.
 */
bool deadlock_watch_poll(struct deadlock_watch *watch, struct debuggee *debuggee,
                         struct error *error);

void deadlock_watch_clear(struct deadlock_watch *watch);
