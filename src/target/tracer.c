#include "target/tracer.h"

#include <errno.h>
#include <sched.h>
#include <semaphore.h>

#include "target/permission.h"
#include "target/procfs.h"
#include "target/traced_thread.h"

/* A runnable thread stops within microseconds of getting a processor; after this, stop spinning. */
#define SPIN_US 2000
#define NAP_US 100
#define RIVAL_WAIT_US 300000
/* For threads that are found after another has used up the timeout. */
#define LEAST_WAIT_MS 100
#define WATCH_INTERVAL_NS 100000000

enum summons { STOP_MORE, LET_RUN, RELEASE };

struct tracer {
    struct target *target;
    int process;
    struct sleepers *sleepers;
    struct stop_options options;
    struct error error;
    struct tracing_thread thread;
    sem_t stopped, summoned;
    _Atomic bool ended;
    enum summons summons;
    size_t thread_count; /* of the target's threads, those that are ours: sleepers follow them */
    uint64_t began_us, deadline_us;
    bool main_thread_exited; /* it stays listed */
    bool thread_vanished;    /* during the last scan, so it may have started one that we missed */
};

static int compare_threads(const void *left, const void *right) {
    return ((const struct target_thread *)left)->id - ((const struct target_thread *)right)->id;
}

static bool is_known(const struct target *target, size_t sorted_count, int id) {
    struct target_thread key = {.id = id};
    return sorted_count &&
           bsearch(&key, target->threads.items, sorted_count, sizeof key, compare_threads);
}

/* A sampler traces a thread for moments only. */
static bool seize(const struct tracer *tracer, int id) {
    uint64_t give_up_us = 0;
    while (!traced_thread_seize(tracer->target->pid, id)) {
        give_up_us = give_up_us ?: monotonic_us() + (tracer->began_us ? SPIN_US : RIVAL_WAIT_US);
        if (monotonic_us() > give_up_us || procfs_thread_gone(tracer->process, id))
            return false;
        usleep(NAP_US);
    }
    return true;
}

/* Seizing does not stop a thread, so all of it can be done before the pause begins. */
static bool seize_new_threads(struct tracer *tracer, thread_ids ids) {
    struct target *target = tracer->target;
    if (!check_thread_count(target, ids.count, &tracer->error))
        return false;
    size_t known_count = target->threads.count;
    tracer->thread_vanished = false;
    for (size_t i = 0; i < ids.count; i++) {
        int id = ids.items[i];
        if (is_known(target, known_count, id) || sleepers_include(tracer->sleepers, id))
            continue;
        if (seize(tracer, id)) {
            struct target_thread *thread = ARRAY_PUSH(&target->threads);
            if (!thread)
                return error_no_memory(&tracer->error);
            thread->id = id;
        } else if (procfs_thread_gone(tracer->process, id)) {
            tracer->main_thread_exited |= id == target->pid;
            tracer->thread_vanished |= tgkill(target->pid, id, 0) != 0;
        } else {
            return explain_refusal(tracer->process, target->pid, id, &tracer->error);
        }
    }
    return true;
}

/* Reads the threads from `first` on as they stop. Those that exit instead get id 0. */
static bool await_stops(struct tracer *tracer, size_t first) {
    struct target *target = tracer->target;
    for (uint64_t spin_until = monotonic_us() + SPIN_US;;) {
        uint64_t now = monotonic_us();
        size_t waiting = 0;
        for (size_t i = first; i < target->threads.count; i++) {
            struct target_thread *thread = &target->threads.items[i];
            if (thread->stopped || !thread->id || traced_thread_read(target->arch, thread))
                continue;
            if (now > spin_until && procfs_thread_gone(tracer->process, thread->id))
                thread->id = 0;
            else
                waiting++;
        }
        if (stop_is_cancelled(&tracer->options))
            return error_set(&tracer->error, ERROR_CANCELLED, "cancelled");
        if (!waiting || (now > tracer->deadline_us && now > spin_until))
            return true;
        if (now > spin_until)
            usleep(NAP_US);
        else
            sched_yield();
    }
}

static void drop_exited_and_sort(struct target *target) {
    size_t kept = 0;
    bool sorted = true;
    for (size_t i = 0; i < target->threads.count; i++) {
        const struct target_thread *thread = &target->threads.items[i];
        if (!thread->id)
            continue;
        sorted &= !kept || target->threads.items[kept - 1].id < thread->id;
        target->threads.items[kept++] = *thread;
    }
    target->threads.count = kept;
    if (!sorted)
        qsort(target->threads.items, kept, sizeof(struct target_thread), compare_threads);
}

static bool all_threads_known(const struct tracer *tracer) {
    return procfs_thread_count(tracer->process) == tracer->target->threads.count +
                                                       tracer->sleepers->list.count +
                                                       tracer->main_thread_exited;
}

/* Stopped threads start no others, so this ends when a scan finds nothing new. */
static bool stop_all(struct tracer *tracer) {
    struct target *target = tracer->target;
    target->threads.count = tracer->thread_count;
    bool scans = !tracer->sleepers->listed.count;
    unsigned rounds = 0;
    do {
        thread_ids scanned = {0};
        if (++rounds > 2) /* a sleeper may have woken, and be starting threads */
            sleepers_drop_woken(tracer->sleepers);
        if (scans)
            procfs_list_threads(tracer->process, &scanned);
        size_t first = target->threads.count;
        bool seized = seize_new_threads(tracer, scans ? scanned : tracer->sleepers->listed);
        free(scanned.items);
        if (!seized)
            return false;
        if (scans && target->threads.count == first && !tracer->thread_vanished)
            break;
        scans = true;
        uint64_t now = monotonic_us(), timeout_ms = tracer->options.timeout_ms;
        tracer->began_us = tracer->began_us ?: now;
        tracer->deadline_us =
            MAX(tracer->began_us + 1000 * timeout_ms, now + 1000 * MIN(timeout_ms, LEAST_WAIT_MS));
        for (size_t i = first; i < target->threads.count; i++)
            traced_thread_interrupt(target->threads.items[i].id);
        if (!await_stops(tracer, first))
            return false;
        drop_exited_and_sort(target);
    } while (!all_threads_known(tracer));
    traced_threads_read_optional(target, target->threads.items, target->threads.count);
    tracer->thread_count = target->threads.count;
    return target->threads.count ||
           error_set(&tracer->error, ERROR_NO_TARGET, "process %d has exited", target->pid);
}

static struct target_thread first_stopped_thread(const struct target *target) {
    for (size_t i = 0; i < target->threads.count; i++)
        if (target->threads.items[i].stopped)
            return target->threads.items[i];
    return (struct target_thread){0};
}

/* False if the target is killed: its parent cannot reap it while we trace its threads. */
static bool await_summons(struct tracer *tracer, struct target_thread watched) {
    for (;;) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_nsec += WATCH_INTERVAL_NS;
        until.tv_sec += until.tv_nsec / 1000000000;
        until.tv_nsec %= 1000000000;
        if (sem_clockwait(&tracer->summoned, CLOCK_MONOTONIC, &until) == 0)
            return true;
        if (watched.id && !traced_thread_read(tracer->target->arch, &watched))
            return false;
    }
}

static bool let_run(struct tracer *tracer) {
    struct target *target = tracer->target;
    target->threads.count = tracer->thread_count;
    for (size_t i = 0; i < target->threads.count; i++) {
        struct target_thread *thread = &target->threads.items[i];
        if (thread->may_run && thread->stopped && thread->id != target->pid) {
            traced_thread_detach(thread->id);
            thread->id = 0;
        }
    }
    drop_exited_and_sort(target);
    tracer->thread_count = target->threads.count;
    return true;
}

static void trace(void *context) {
    struct tracer *tracer = context;
    while ((tracer->summons == LET_RUN ? let_run : stop_all)(tracer)) {
        struct target_thread watched = first_stopped_thread(tracer->target);
        sem_post(&tracer->stopped);
        if (!await_summons(tracer, watched) || tracer->summons == RELEASE)
            break;
    }
    /* For the stop that failed, or for one that is asked for after the target's death. */
    tracer->ended = true;
    sem_post(&tracer->stopped);
}

static void summon(struct tracer *tracer, enum summons summons) {
    tracer->summons = summons;
    sem_post(&tracer->summoned);
}

static bool await_tracer(struct tracer *tracer, struct error *error) {
    while (sem_wait(&tracer->stopped) != 0 && errno == EINTR)
        ;
    if (!tracer->ended)
        return true;
    if (tracer->error.code != ERROR_NONE)
        *error = tracer->error;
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
    *tracer = (struct tracer){
        .target = target, .process = process, .sleepers = sleepers, .options = *options};
    sem_init(&tracer->stopped, 0, 0);
    sem_init(&tracer->summoned, 0, 0);
    if (!tracing_thread_start(&tracer->thread, trace, tracer, error)) {
        free(tracer);
        return NULL;
    }
    if (await_tracer(tracer, error))
        return tracer;
    tracer_release(tracer);
    return NULL;
}

bool tracer_stop_more(struct tracer *tracer, struct error *error) {
    summon(tracer, STOP_MORE);
    return await_tracer(tracer, error);
}

bool tracer_let_run(struct tracer *tracer, struct error *error) {
    summon(tracer, LET_RUN);
    return await_tracer(tracer, error);
}

uint64_t tracer_release(struct tracer *tracer) {
    summon(tracer, RELEASE);
    tracing_thread_join(&tracer->thread);
    uint64_t held_us = monotonic_us() - tracer->began_us;
    sem_destroy(&tracer->stopped);
    sem_destroy(&tracer->summoned);
    free(tracer);
    return held_us;
}
