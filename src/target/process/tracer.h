/*
 * Holds a process's threads stopped.
 *
 * A thread of ours is the tracer, and it lets go by exiting. So the kernel releases the target by
 * the same path as if we had been killed: a signal that a stop intercepted is delivered, a process
 * that was stopped stays stopped, and even a thread that never stopped, which PTRACE_DETACH
 * refuses, is let go. We never collect a stop with wait(), since that would erase its signal.
 */
#pragma once

#include "target/process/sleepers.h"

struct tracer;

/* Stops all that it may until the release, and lists all but the sleepers as the target's. */
struct tracer *tracer_stop(struct target *target, int process, struct sleepers *sleepers,
                           const struct stop_options *options, struct error *error);

/* Does the same for the threads that have ceased to be sleepers. Release it even if this fails. */
bool tracer_stop_more(struct tracer *tracer, struct sleep_filter filter, struct error *error);

/* Releases those that may run, until the next tracer_stop_more. */
bool tracer_let_run(struct tracer *tracer, struct error *error);

/* Returns once the threads are free, with how long they were held, in microseconds. */
uint64_t tracer_release(struct tracer *tracer);
