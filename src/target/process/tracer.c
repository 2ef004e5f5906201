#include "target/process/tracer.h"

#include <errno.h>
#include <semaphore.h>

#include "base/thread_control.h"
#include "target/process/stopper.h"
#include "target/process/traced_thread.h"

#define DEATH_WATCH_US 100000
/* Between looks at the threads that were left alone, if looking takes a small part of that. */
#define RETURN_WATCH_US 50
#define REST_FOR_EACH_LOOK 4

enum command { STOP_MORE, LET_RUN, RELEASE };

struct tracer {
    struct target *target;
    struct stopper stopper;
    struct tracing_thread thread;
    sem_t stopped, commanded;
    _Atomic bool ended;
    _Atomic enum command command;
    struct sleep_filter next_filter;
};

static struct target_thread first_stopped_thread(const struct target *target) {
    for (size_t i = 0; i < target->threads.count; i++)
        if (target->threads.items[i].stopped)
            return target->threads.items[i];
    return (struct target_thread){0};
}

/* False if the target is killed: its parent cannot reap it while we trace its threads. */
static bool await_command(struct tracer *tracer, struct target_thread watched, bool is_holding) {
    for (uint64_t nap_us = is_holding ? RETURN_WATCH_US : DEATH_WATCH_US;;) {
        struct timespec until = timespec_of_us(monotonic_us() + nap_us);
        if (sem_clockwait(&tracer->commanded, CLOCK_MONOTONIC, &until) == 0)
            return true;
        if (watched.id && !traced_thread_read(tracer->target->arch, &watched))
            return false;
        uint64_t began_us = monotonic_us();
        is_holding = is_holding && stopper_catch_returning(&tracer->stopper);
        nap_us = is_holding ? RETURN_WATCH_US + REST_FOR_EACH_LOOK * (monotonic_us() - began_us)
                            : DEATH_WATCH_US;
        nap_us = MIN(nap_us, DEATH_WATCH_US);
    }
}

static void trace(void *context) {
    struct tracer *tracer = context;
    struct stopper *stopper = &tracer->stopper;
    prefer_prompt_wakeups();
    for (enum command command = STOP_MORE; command != RELEASE; command = tracer->command) {
        stopper->options.filter = tracer->next_filter;
        if (command == LET_RUN)
            stopper_let_run(stopper);
        else if (!stopper_stop_all(stopper))
            break;
        struct target_thread watched = first_stopped_thread(tracer->target);
        sem_post(&tracer->stopped);
        if (!await_command(tracer, watched, !stopper->options.filter.decide))
            break;
    }
    if (tracer->command == RELEASE)
        stopper_note_late_cut(stopper);
    /* For the stop that failed, or for one that is asked for after the target's death. */
    tracer->ended = true;
    sem_post(&tracer->stopped);
}

static void send_command(struct tracer *tracer, enum command command) {
    tracer->command = command;
    sem_post(&tracer->commanded);
}

static bool await_tracer(struct tracer *tracer, struct error *error) {
    while (sem_wait(&tracer->stopped) != 0 && errno == EINTR)
        ;
    if (!tracer->ended)
        return true;
    if (tracer->stopper.error.code != ERROR_NONE)
        *error = tracer->stopper.error;
    else
        error_set(error, ERROR_NO_TARGET, "process %d has exited", tracer->target->pid);
    return false;
}

struct tracer *tracer_stop(struct target *target, int process, struct sleepers *sleepers,
                           const struct stop_options *options, struct error *error) {
    struct tracer *tracer = calloc(1, sizeof *tracer);
    if (!tracer) {
        error_no_memory(error);
        return NULL;
    }
    tracer->target = target;
    tracer->stopper = (struct stopper){
        .interrupter = {.target = target, .process = process, .tracker = options->tracker},
        .sleepers = sleepers,
        .options = *options};
    tracer->next_filter = options->filter;
    sem_init(&tracer->stopped, 0, 0);
    sem_init(&tracer->commanded, 0, 0);
    if (!tracing_thread_start(&tracer->thread, trace, tracer, error)) {
        free(tracer);
        return NULL;
    }
    if (await_tracer(tracer, error))
        return tracer;
    tracer_release(tracer);
    return NULL;
}

bool tracer_stop_more(struct tracer *tracer, struct sleep_filter filter, struct error *error) {
    tracer->next_filter = filter;
    send_command(tracer, STOP_MORE);
    return await_tracer(tracer, error);
}

bool tracer_let_run(struct tracer *tracer, struct error *error) {
    send_command(tracer, LET_RUN);
    return await_tracer(tracer, error);
}

uint64_t tracer_release(struct tracer *tracer) {
    send_command(tracer, RELEASE);
    tracing_thread_join(&tracer->thread);
    uint64_t held_us = monotonic_us() - tracer->stopper.began_us;
    stopper_deinit(&tracer->stopper);
    sem_destroy(&tracer->stopped);
    sem_destroy(&tracer->commanded);
    free(tracer);
    return held_us;
}
