/* The inside of a debuggee, and the one way in which its requests stop the JVM. */
#pragma once

#include "session/debuggee.h"
#include "session/kernel_frames.h"
#include "unwind/walker.h"

struct debuggee {
    struct target *target;
    struct warnings warnings;
    struct modules modules;
    struct jvm jvm;
    struct stop stop;

    /* Of the latest request or inspection. Whatever reads at another time opens a view of its own.
     */
    struct view view;
    struct capture capture;
    struct arena results;

    struct jvm_summary summary;
    uint64_t opened_us; /* 0 once a request has been made */
    struct kernel_stacks kernel_stacks;
    struct dump dump;
    struct crash crash;
    struct thread_stack crashed_thread;
};

static inline bool debuggee_runs(const struct debuggee *debuggee) {
    return stop_is_needed(&debuggee->stop);
}

/* What a request does with a capture. */
struct decoder {
    bool needs_stacks;
    bool needs_all_registers;
    bool needs_locks; /* and so a heap that no collection is in the middle of, if that can be had */
    bool needs_modules; /* of methods */
    bool holds;         /* decode with the JVM held, even at the first stop */
    bool amends; /* a further stop adds to the results so far, which therefore stay allocated */
    bool knows_objects; /* by their addresses, so the stop must not help a collection to begin */
    /* Sets `worth_retrying` if another stop might give a better result. */
    bool (*decode)(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                   bool *worth_retrying, struct error *error);
    void *context;
};

/* Replaces the debuggee's view, and unless `keeps_results` frees what the last one gave. */
struct view *next_view(struct debuggee *debuggee, bool keeps_results);

bool run_request(struct debuggee *debuggee, const struct decoder *decoder, struct error *error);

/* Opens the next view, with a capture to be read in place, after stopping whichever threads run and
 * can be stopped. */
bool capture_held(struct debuggee *debuggee, bool is_stopped, struct error *error);

/* Follows the loading and unloading of libraries. */
bool update_modules(struct debuggee *debuggee, struct error *error);

bool check_not_cancelled(const struct debuggee *debuggee, struct error *error);
