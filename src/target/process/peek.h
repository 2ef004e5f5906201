/* One sample of a running thread, by perf events: its registers and stack, with no interrupt. */
#pragma once

#include "target/process/perf_events.h"

#define PEEK_RING_SIZE (2 * MAX_PERF_RECORD)
/* A thread that is on a processor gives its sample well within this. */
#define PROMPT_PEEK_US 300

struct peek {
    int event;
    struct perf_ring ring;
    struct perf_record sample; /* its stack has no buffer unless one came */
    /* Only where the kernel cannot be sampled. A sample is then of its return from there. */
    bool was_in_kernel;
};

/* False if perf events are forbidden, or too many are under way. End it even then. */
bool peek_begin(struct peek *peek, struct target *target, int thread_id);

/* Waits for the sample, unless the thread blocks or stays in the kernel. */
bool peek_await(struct peek *peek, struct target *target, int thread_id, uint64_t give_up_us);

/* This leaves the sample, whose buffer the caller frees. */
void peek_end(struct peek *peek);
