/*
 * The requests that we make of ptrace. All that concern a thread must come from the thread of ours
 * that seized it, whose exit releases it.
 */
#pragma once

#include <pthread.h>

#include "target/target.h"

/* It goes on running. Fails if `id` is no longer a thread of process `pid`. */
bool traced_thread_seize(int pid, int id);

void traced_thread_interrupt(int id);

/* Succeeds only for a thread that has stopped, which is how we learn that it has. */
bool traced_thread_read(const struct arch *arch, struct target_thread *thread);

/* Reads the further register sets of those that have stopped. */
void traced_threads_read_optional(struct target *target, struct target_thread *threads,
                                  size_t count);

/* Releases a stopped thread, with any signal that its stop intercepted. */
void traced_thread_detach(int id);

/* A thread of ours that makes those requests. It must stay in place until it is joined. */
struct tracing_thread {
    void (*trace)(void *context);
    void *context;
    pthread_t handle;
    int id;
};

bool tracing_thread_start(struct tracing_thread *thread, void (*trace)(void *context),
                          void *context, struct error *error);

/* Returns once all that it traced are free. */
void tracing_thread_join(const struct tracing_thread *thread);
