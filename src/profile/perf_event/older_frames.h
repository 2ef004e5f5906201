/*
 * A perf sample lacks the frames beyond 64 KiB, and those that a virtual thread has in the heap.
 * They are read afterwards, and a watchpoint on one return address in the sample proves that they
 * have not changed: no frame above it can return until that word has been read.
 */
#pragma once

#include "target/process/perf_events.h"
#include "unwind/dump.h"

/* A zeroed struct watches nothing. */
struct frame_watch {
    int event;
    struct perf_ring ring;
    uint64_t address;
    uint64_t untouched_since_ns;
    unsigned accesses_left; /* it then turns itself off, as each one costs the thread time */
    unsigned accesses;      /* since they were last counted */
    bool is_on, is_refused;
};

/* Whether the word has not been touched since that time. */
bool watch_proves(struct frame_watch *watch, uint64_t time_ns);

/* Whether the word is the return address of a Java frame, among those in the sample. */
bool watch_is_in(const struct frame_watch *watch, const struct thread_stack *stack,
                 const struct span *sampled);

/* Makes it ready for the next sample that is like this one. False if that cannot be done. */
bool watch_renew(struct frame_watch *watch, int thread_id, const struct thread_stack *stack,
                 const struct span *sampled);

unsigned watch_take_access_count(struct frame_watch *watch);

/* Until it is renewed. */
void watch_pause(struct frame_watch *watch);

void watch_close(struct frame_watch *watch);
