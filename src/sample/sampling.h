/* The inside of a sampler, shared by its parts. */
#pragma once

#include "sample/recorder.h"
#include "sample/roster.h"
#include "sample/sampler.h"

struct sampler {
    struct sample_options options;
    struct debuggee *debuggee;
    struct target *target;
    struct lone_walker walker;
    struct roster roster;
    struct profile profile;
    struct recorder recorder;
    bool is_full; /* the profile took no more */

    uint64_t began_us;
    uint64_t tick, tick_us; /* the next interval, and the moment within it */
    unsigned short random[3];
    int64_t stray_ns;    /* CPU time that is too scattered to be any one thread's */
    int64_t nameless_ns; /* and of threads that we never knew */

    struct java_threads java_threads;
    uint64_t identified_us;

    ARRAY_OF(struct sampled_thread *) under_way;
    uint64_t shortest_stop_us; /* a measure of this machine's speed */
    bool wants_modules;
    uint64_t modules_again_us, forget_again_us; /* the earliest times for those remedies */
    struct error refusal;                       /* the first */
};

/* identity.c: which JavaThread a thread is, and what it is called. */

/* Pairs every thread with its JavaThread, and has its name read again if that has changed. */
void identify_threads(struct sampler *sampler);

/* Identifies it if need be, and says whether it is to be sampled. */
bool is_wanted(struct sampler *sampler, struct sampled_thread *thread);

/* Reads its name, and whether that is selected. `position` may be NULL. */
void name_thread(struct sampler *sampler, struct sampled_thread *thread,
                 const struct target_thread *position);

/* ledger.c: how many samples each thread is owed, and what became of them. */

void ledger_open(struct sampler *sampler);
void ledger_charge(struct sampler *sampler, struct sampled_thread *thread, uint64_t ticks);
void ledger_pay(struct sampler *sampler, struct sampled_thread *thread, uint32_t node,
                bool is_incomplete);
void ledger_skip(struct sampler *sampler, struct sampled_thread *thread); /* it is not selected */
void ledger_repeat_last(struct sampler *sampler, struct sampled_thread *thread);
void ledger_retire(void *context, struct sampled_thread *thread); /* the context is the sampler */
void ledger_close(struct sampler *sampler);

/* taking.c: getting one thread's stack. All but the last must be called by the tracing thread. */

/* Begins a sample, which may end in a later call of either. */
void take_sample(struct sampler *sampler, struct sampled_thread *thread);

/* Carries on with the samples under way until that time, or until the modules are wanted. */
void serve_until(struct sampler *sampler, uint64_t until_us);

/* Once the tracing thread has exited. Captures are kept only if they are to be walked again. */
void abandon_samples(struct sampler *sampler, bool keeps_captures);
