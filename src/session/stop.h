/*
 * The one owner of stopping and releasing a JVM. A request takes a brief stop. Whoever needs the
 * JVM to stay stopped for longer takes a hold, and the JVM runs again when the last hold ends.
 */
#pragma once

#include "session/running_code.h"

struct stop {
    struct jvm *jvm;
    struct stop_options options;
    struct running_code running_code;
    bool is_stopped;
    unsigned holds;
    uint64_t held_since_ns; /* 0 unless it is held. It also tells one held stop from the next */
    uint64_t released_us;
    uint64_t pause_us; /* the sum of its stops */
};

/* A zeroed one holds nothing, and so does any hold of a target that cannot run. */
struct hold {
    struct stop *stop;
    uint64_t held_since_ns;
};

/*
 * May be repeated. Until it ends, the caller must not block or be suspended, unless the user knows
 * of the hold.
 */
bool hold_begin(struct hold *hold, struct stop *stop, struct error *error);
void hold_end(struct hold *hold);

static inline bool hold_is_active(const struct hold *hold) {
    return hold->stop && hold->held_since_ns == hold->stop->held_since_ns;
}

/* Whether the JVM goes on between requests, so that each must take its own stop. */
static inline bool stop_is_needed(const struct stop *stop) {
    return stop->jvm->target->can.run && !stop->holds;
}

/* Stops whichever threads run and can be stopped without harm, and warns of any that do not. */
bool stop_threads(struct stop *stop, struct sleep_filter filter, struct error *error);

/* Lets the JVM run, unless it is held. */
void stop_end(struct stop *stop);

/* Lets it run in any case, which ends every hold. */
void stop_release(struct stop *stop);

/* A slow or hung file system must delay only us. */
void open_files_before_hold(struct modules *modules);

void warn_of_cut_call(struct warnings *warnings, const struct target_thread *thread);
