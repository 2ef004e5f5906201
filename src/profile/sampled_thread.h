/* All that the sampler knows of one thread. */
#pragma once

#include "profile/perf_event/older_frames.h"
#include "profile/sample_walker.h"
#include "target/process/interrupter.h"

#define OUT_OF_DATE 1

enum sample_step {
    STEP_NONE,
    STEP_STOPPING,
    STEP_CAPTURED,
    STEP_AWAITING_MODULES, /* captured, and to be walked again when the libraries are known */
};

/* A sample that has been counted. */
struct counted {
    uint32_t count; /* its place in the profile; 0 if there is none */
    bool is_incomplete;
};

/* A perf event that times one thread on one processor. */
struct timer {
    int event;
    bool has_period; /* its first is of random length */
    bool wakes_us;
    uint64_t due_ns; /* its count at the next sample */
    uint64_t opened_ns;
    unsigned overflows; /* of its ring, when its periods were last accounted for */
};

struct sampled_thread {
    /* For thread_table.c */
    int id;
    int schedule_file; /* -1 if there are too few descriptors to keep it open */
    struct schedule schedule;
    uint64_t ran_us; /* when it was last found to have run */
    bool is_at_rest; /* it was seen blocked, and has not run since */
    bool has_exited, is_retired;
    bool is_defunct; /* it has exited, but is still listed */

    /* For identity.c */
    int own_id;           /* 0 until it is identified */
    uint64_t java_thread; /* 0 if it has none */
    uint64_t named_us;    /* 0 until it has a name; may be OUT_OF_DATE */
    uint32_t name;
    bool is_selected;
    bool was_passed_over; /* while it was not selected */

    /* For accounting.c */
    uint64_t first_ns;
    uint64_t owed;  /* samples that have fallen due in wall mode */
    uint64_t taken; /* in all */
    struct counted last;
    ARRAY_OF(struct counted) stand_ins; /* for missed samples: a fair choice of those taken */

    /* For the ptrace engine */
    enum sample_step step;
    struct thread_sample *capture;
    struct interrupt interrupt;
    bool has_made_calls;  /* that a stop could cut short, for all that we can tell */
    unsigned clean_looks; /* since the last */
    unsigned slow_stops;  /* in a row */
    bool must_hold, did_not_stop, saw_modules;
    uint64_t running_us; /* when it was last known not to have stopped */
    uint64_t looked_us;  /* from when it counts as having had a processor for its sample */
    struct schedule before_stop;
    uint64_t owed_at_stop, preemptions;
    uint64_t weight; /* of that sample */
    struct target_thread last_stop;
    uint32_t last_stop_node;

    /* For the perf engine */
    struct timer *timers;     /* one for each ring; NULL until they are started */
    unsigned queued;          /* of its samples, which keep it on the thread table */
    uint64_t timed_from_ns;   /* its CPU time then */
    uint64_t heard_ns;        /* and when its timers were last heard from */
    uint64_t timed_ns;        /* by those that are closed */
    bool is_urgent;           /* its samples need more of it, before that changes */
    uint64_t silent_periods;  /* that gave no sample, and are not yet accounted for */
    uint64_t lost_periods;    /* whose samples found no room in a ring */
    uint64_t doubtful;        /* samples that could not be used */
    uint64_t running_ticks;   /* in wall mode, which await a sample */
    struct counted running;   /* its last sample */
    struct counted in_kernel; /* where it was last found there */
    struct frame_watch watch;
    uint64_t watch_rest_us;
    uint64_t watch_again_us; /* until then it is on only while a sample is taken again */
};
