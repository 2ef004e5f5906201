/* A sampling profiler. It stops no thread, or else one at a time and only where that is harmless.
 */
#pragma once

#include "profile/profile.h"
#include "session/debuggee.h"

#define MAX_SAMPLE_RATE 10000

struct sample_options {
    enum sample_mode mode;
    enum sample_engine engine;
    unsigned rate; /* per second of a thread's CPU time, or of real time */
    enum profile_detail detail;
    /* Optional. Only threads that pass are sampled. It is asked again as they are renamed. */
    bool (*select)(const struct thread_stack *thread, void *context);
    void *select_context;
};

/* The debuggee must be a process, and must get no request until the sampler is destroyed. */
struct sampler *sampler_create(struct debuggee *debuggee, const struct sample_options *options,
                               struct error *error);

/* Accepts NULL. */
void sampler_destroy(struct sampler *sampler);

/*
 * Samples until about that time, or until the debuggee is cancelled. No thread is traced once it
 * returns, so the caller may then block. SIGCHLD must not be ignored, and other threads of the
 * program must block it. After a failure, such as the JVM's exit, the profile is still good.
 */
bool sampler_run(struct sampler *sampler, uint64_t until_us, struct error *error);

/* So far. */
const struct profile_summary *sampler_summary(const struct sampler *sampler);

/* Closes the accounts. The profile belongs to the sampler, which cannot run again. */
const struct profile *sampler_finish(struct sampler *sampler);

/* Closes the accounts, moves the profile to the caller, and destroys the sampler. */
void sampler_end(struct sampler *sampler, struct profile *profile);
