/* The inside of the engine that stops one thread at a time. */
#pragma once

#include "profile/sampling.h"

struct ptrace_engine {
    struct interrupter interrupter;
    ARRAY_OF(struct sampled_thread *) due, under_way;
    uint64_t awake_us;        /* since when we have had this processor */
    uint64_t forget_again_us; /* the earliest time for that remedy */
    uint64_t crowded_until_us;
    bool must_let_go;     /* of a thread that was seized, and then not stopped */
    struct error refusal; /* the first */
};

static inline struct ptrace_engine *ptrace_of(const struct sampler *sampler) {
    return sampler->engine_state;
}

/* stopping.c: getting one thread's stack. All but the last must be called by the tracing thread. */

/* Begins a sample, which may end in a later call of either. */
void take_sample(struct sampler *sampler, struct sampled_thread *thread);

/* Carries on with the samples under way until that time, or until the tracing has to end. */
void serve_until(struct sampler *sampler, uint64_t until_us);

/* Once the tracing thread has exited. Captures are kept only if they are to be walked again. */
void abandon_samples(struct sampler *sampler, bool keeps_captures);

static inline bool must_end_tracing(const struct sampler *sampler) {
    return sampler->wants_modules || ptrace_of(sampler)->must_let_go;
}
