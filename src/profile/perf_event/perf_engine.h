/* The inside of the engine that stops nothing: the kernel copies each stack at a timer's interrupt.
 */
#pragma once

#include <poll.h>

#include "profile/sampling.h"

/* Only events of one processor can share a ring, and a ring for each thread would lock too much. */
struct processor_ring {
    int processor;
    int owner;
    struct perf_ring ring;
    unsigned overflows; /* among the records that have been taken */
    bool was_full;      /* when the drain that is under way began */
};

struct perf_engine {
    bool sees_kernel;
    uint64_t period_ns;
    ARRAY_OF(struct processor_ring) rings;
    struct pollfd *polled;              /* one for each ring */
    ARRAY_OF(struct perf_record) queue; /* samples, from `next_queued` on */
    size_t next_queued;
    thread_ids newborn;
    uint64_t born_us; /* when a thread last was */
    uint64_t poll_us; /* when the thread table is next read */
    uint64_t start_again_us, probe_again_us, forget_again_us;
};

static inline struct perf_engine *perf_of(const struct sampler *sampler) {
    return sampler->engine_state;
}

/* perf_timers.c */

/* As large as we may lock. Sets errno on failure, to ENOMEM if that is too little. */
bool rings_open(struct perf_engine *engine);
void rings_close(struct perf_engine *engine);

/* Sets errno on failure. */
bool timers_start(struct sampler *sampler, struct sampled_thread *thread);

/* Queues the samples that the rings hold, and notes the threads that were born. */
void rings_drain(struct sampler *sampler);

/* Adds the periods that have passed without a sample to its silent or its lost ones. */
void timers_account(struct sampler *sampler, struct sampled_thread *thread);

void timers_stop(struct perf_engine *engine, struct sampled_thread *thread);
void timers_close(struct perf_engine *engine, struct sampled_thread *thread);

/* perf_samples.c */

/* Walks a timer's sample. `node` is NOT_IN_PROFILE if it is in doubt, or is not to be counted. */
struct recorded record_sample(struct sampler *sampler, struct sampled_thread *thread,
                              const struct perf_record *sample);
