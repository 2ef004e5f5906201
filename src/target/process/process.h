/* A live process as a target. */
#pragma once

#include "target/process/perf_events.h"

/* Checks access and reads the mappings, without stopping it. `pid` may be any of its threads. */
struct target *process_open(int pid, struct error *error);

/* For the tracing thread during a hold, when a copy may come to stand in for the target's. */
extern const struct target_operations PROCESS_OPERATIONS;
size_t process_read(struct target *target, uint64_t address, void *buffer, size_t size);

/* The descriptor of its /proc/PID, which it keeps. */
int process_directory(struct target *target);

/* The thread through which its memory is read, since the main one may have exited. */
int process_living_thread(struct target *target);

/* Whether it was left asleep by the last stop, and is known not to have run since. */
bool process_thread_still_sleeps(struct target *target, const struct target_thread *thread);

/* A thread's CPU time from just before the latest stop, or 0 if that stop had no need of it. */
uint64_t process_known_cpu_ns(struct target *target, int thread_id);

/* What the kernel allows us. The first call can take tens of milliseconds. */
const struct perf_access *process_perf_access(struct target *target);

/* For walking stacks before any thread has been stopped. */
void process_infer_signature_mask(struct target *target);
