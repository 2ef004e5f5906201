/* All that the sampler knows of one thread. */
#pragma once

#include "stack/lone_walker.h"
#include "target/procfs.h"

#define OUT_OF_DATE 1

enum sample_step {
    STEP_NONE,
    STEP_STOPPING,
    STEP_CAPTURED,
    STEP_AWAITING_MODULES, /* captured, and to be walked again when the libraries are known */
};

struct sampled_thread {
    /* For roster.c */
    int id;
    int schedule_file; /* -1 if there are too few descriptors to keep it open */
    struct schedule schedule;
    uint64_t ran_us; /* when it was last found to have run */
    bool is_at_rest; /* it was seen blocked, and has not run since */
    bool has_exited;

    /* For identity.c */
    int own_id;           /* 0 until it is identified */
    uint64_t java_thread; /* 0 if it has none */
    uint64_t named_us;    /* 0 until it has a name; may be OUT_OF_DATE */
    uint32_t name;
    bool is_selected;

    /* For ledger.c */
    uint64_t first_ns, charged_ns, spare_ns;
    uint64_t owed;       /* samples */
    uint64_t stood;      /* of those, how many fell due while it could not move */
    unsigned slow_stops; /* in a row */
    uint32_t last_count; /* 0 if it has had no sample */
    bool last_was_incomplete;

    /* For taking.c */
    enum sample_step step;
    struct lone_capture *capture;
    bool is_defunct; /* it has exited, but is still listed */
    bool must_hold, did_not_stop, saw_modules;
    uint64_t running_us; /* when it was last known not to have stopped */
    struct schedule before_stop;
    uint64_t waits; /* what its count of them will be, unless it blocks */
    struct target_thread last_stop;
    uint32_t last_stop_node;
};
