#include "profile/ptrace/ptrace_engine.h"

#include <math.h>

#include "base/thread_control.h"
#include "target/process/traced_thread.h"

/* A thread that ran this lately is looked at even if it has not run since: it may be about to. */
#define LATELY_US 50000
/* A lack of that many samples would double the rate, if it could rise so far. */
#define HASTE_SAMPLES 50
#define MOST_HASTE 0.5

static bool is_due(struct sampler *sampler, struct sampled_thread *thread, uint64_t now_us) {
    if (thread->step != STEP_NONE || thread->has_exited || thread->is_defunct)
        return false;
    if (sampler->options.mode == SAMPLE_WALL)
        return needs_look(sampler, thread);
    if (!thread->ran_us || thread->ran_us + LATELY_US < now_us)
        return false;
    bool is_selected = is_wanted(sampler, thread);
    thread->was_passed_over |= !is_selected && thread->named_us;
    return is_selected;
}

static int compare_processors(const void *left, const void *right) {
    return (*(struct sampled_thread *const *)left)->interrupt.processor -
           (*(struct sampled_thread *const *)right)->interrupt.processor;
}

/* Our own work takes time from the ticks, so they come a little faster while samples are short. */
static double haste(const struct sampler *sampler) {
    double due = 0, taken = 0;
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        const struct sampled_thread *thread = sampler->table.threads.items[i];
        if (thread->was_passed_over)
            continue;
        due += (double)(thread->schedule.cpu_ns - thread->first_ns) / (double)interval_ns(sampler);
        taken += (double)thread->taken;
    }
    return 1 + fmin(fmax((due - taken) / (HASTE_SAMPLES + due / 10), 0), MOST_HASTE);
}

/*
 * A tick holds threads up and fires their timers early, so their bursts tend to begin just after
 * one. Only exponential gaps give the start of such a burst the same chance as any other moment.
 */
static void plan_independent_tick(struct sampler *sampler) {
    double intervals = -log1p(-erand48(sampler->random)) / haste(sampler);
    sampler->tick_us = monotonic_us() + (uint64_t)(intervals * (double)interval_ns(sampler) / 1000);
}

static void tick(struct sampler *sampler, bool reads_all, uint64_t until_us) {
    struct ptrace_engine *engine = ptrace_of(sampler);
    uint64_t now_us = monotonic_us(), began_cpu_us = own_cpu_us();
    begin_tick(sampler, reads_all);
    engine->due.count = 0;
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        if (thread->step == STEP_STOPPING && !thread->is_defunct) /* exiting, it would never stop */
            thread->is_defunct = procfs_thread_gone(sampler->table.process, thread->id);
        if (is_due(sampler, thread, now_us))
            ARRAY_APPEND(&engine->due, &thread, 1);
    }
    if (engine->due.count)
        qsort(engine->due.items, engine->due.count, sizeof(void *), compare_processors);
    for (size_t i = 0; i < engine->due.count && !is_cancelled(sampler) && !sampler->is_full &&
                       !engine->must_let_go && monotonic_us() < until_us;
         i++)
        take_sample(sampler, engine->due.items[i]);
    interrupter_move_back(&engine->interrupter);
    if (sampler->options.mode == SAMPLE_CPU)
        plan_independent_tick(sampler);
    rest_after_tick(sampler, began_cpu_us);
}

struct time_slice {
    struct sampler *sampler;
    uint64_t until_us;
};

/* This thread's exit releases even those threads that never stopped. */
static void trace(void *context) {
    const struct time_slice *slice = context;
    struct sampler *sampler = slice->sampler;
    for (bool is_first = true;; is_first = false) {
        serve_until(sampler, MIN(sampler->tick_us, slice->until_us));
        if (must_end_tracing(sampler) || sampler->is_full || is_cancelled(sampler) ||
            sampler->tick_us >= slice->until_us || (!is_first && monotonic_us() >= slice->until_us))
            return;
        /* The first tick of a sampler that is late gets a moment of its own. */
        tick(sampler, is_first && sampler->table.is_in_doubt,
             MAX(slice->until_us, monotonic_us() + LATELY_US / 5));
    }
}

static bool run_slice(struct sampler *sampler, uint64_t until_us, struct error *error) {
    struct ptrace_engine *engine = ptrace_of(sampler);
    struct time_slice slice = {sampler, until_us};
    struct tracing_thread thread;
    if (!tracing_thread_start(&thread, trace, &slice, error))
        return false;
    tracing_thread_join(&thread);
    engine->must_let_go = false;
    abandon_samples(sampler, true);
    if (engine->refusal.code != ERROR_NONE && !sampler->profile.summary.stops &&
        !sampler->profile.summary.taken) {
        *error = engine->refusal;
        return false;
    }
    if (engine->refusal.code != ERROR_NONE)
        warnings_add(&sampler->debuggee->warnings, "samples are missed: %s",
                     engine->refusal.message);
    return true;
}

static bool run(struct sampler *sampler, uint64_t until_us, struct error *error) {
    /* Being suspended during a stop would suspend the thread too. */
    sigset_t blocked = suspending_signals(), previous;
    sigaddset(&blocked, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool succeeded = run_slice(sampler, until_us, error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return succeeded;
}

static void finish(struct sampler *sampler) {
    abandon_samples(sampler, false);
}

static void retire(struct sampler *sampler, struct sampled_thread *thread) {
    if (sampler->options.mode == SAMPLE_CPU)
        account_balance(sampler, thread);
}

static void destroy(struct sampler *sampler) {
    abandon_samples(sampler, false);
    free(ptrace_of(sampler)->due.items);
    free(ptrace_of(sampler)->under_way.items);
}

static bool start(struct sampler *sampler, struct error *error) {
    (void)error;
    ptrace_of(sampler)->interrupter = (struct interrupter){
        .target = sampler->target,
        .process = sampler->table.process,
        .tracker = running_code_tracker(&sampler->debuggee->stop.running_code)};
    return true;
}

const struct engine PTRACE_ENGINE = {
    ENGINE_PTRACE, sizeof(struct ptrace_engine), start, run, finish, retire, destroy};
