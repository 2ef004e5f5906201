#include "base/thread_control.h"
#include "sample/sampling.h"
#include "target/traced_thread.h"

/* If stacks keep leaving known code, reading the mappings takes only a few percent of our time. */
#define LEAST_MODULES_INTERVAL_US 20000
#define MODULES_INTERVAL_PER_MAPPING_US 30
#define MODULES_IN_A_BURST 16

/* Once in each interval, at a random moment, so as not to keep step with the target. */
static void plan_tick(struct sampler *sampler, uint64_t tick) {
    double intervals = (double)tick + erand48(sampler->random);
    sampler->tick = tick;
    sampler->tick_us = sampler->began_us + (uint64_t)(intervals * 1e6 / sampler->options.rate);
}

static bool update_libraries(struct sampler *sampler, struct error *error) {
    if (!lone_walker_update_modules(&sampler->walker, error))
        return false;
    uint64_t now_us = monotonic_us();
    uint64_t interval_us = LEAST_MODULES_INTERVAL_US +
                           MODULES_INTERVAL_PER_MAPPING_US * sampler->target->mappings.count;
    uint64_t saved_us = MIN(now_us, MODULES_IN_A_BURST * interval_us);
    sampler->modules_again_us = MAX(sampler->modules_again_us, now_us - saved_us) + interval_us;
    sampler->wants_modules = false;
    return true;
}

static bool begin(struct sampler *sampler, struct error *error) {
    if (!profile_init(&sampler->profile, sampler->options.detail))
        return error_no_memory(error);
    if (!update_libraries(sampler, error) || !roster_init(&sampler->roster, sampler->target, error))
        return false;
    lone_walker_forget(&sampler->walker);
    identify_threads(sampler);
    for (size_t i = 0; i < sampler->roster.threads.count; i++)
        is_wanted(sampler, sampler->roster.threads.items[i]);
    roster_update(&sampler->roster, true);
    ledger_open(sampler);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    memcpy(sampler->random, &now.tv_nsec, sizeof sampler->random);
    sampler->profile.jvm = debuggee_summary(sampler->debuggee);
    sampler->profile.summary = (struct profile_summary){
        .mode = sampler->options.mode,
        .engine = ENGINE_PTRACE,
        .engine_reason = "as asked",
        .rate = sampler->options.rate,
        .began_unix_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
    sampler->began_us = monotonic_us();
    plan_tick(sampler, 0);
    return true;
}

struct sampler *sampler_create(struct debuggee *debuggee, const struct sample_options *options,
                               struct error *error) {
    struct sampler *sampler = calloc(1, sizeof *sampler);
    if (!sampler) {
        error_no_memory(error);
        return NULL;
    }
    sampler->options = *options;
    sampler->debuggee = sampler->walker.debuggee = debuggee;
    sampler->target = debuggee->target;
    sampler->recorder = (struct recorder){.profile = &sampler->profile, .walker = &sampler->walker};
    if (begin(sampler, error))
        return sampler;
    sampler_destroy(sampler);
    return NULL;
}

void sampler_destroy(struct sampler *sampler) {
    if (!sampler)
        return;
    abandon_samples(sampler, false);
    roster_deinit(&sampler->roster);
    recorder_deinit(&sampler->recorder);
    profile_deinit(&sampler->profile);
    free(sampler->java_threads.list.items);
    free(sampler->under_way.items);
    free(sampler);
}

static bool is_cancelled(const struct sampler *sampler) {
    return stop_is_cancelled(&sampler->debuggee->stop_options);
}

static void visit(struct sampler *sampler, struct sampled_thread *thread) {
    if (thread->is_at_rest && !thread->is_selected && sampler->options.select) {
        ledger_skip(sampler, thread);
    } else if (thread->is_at_rest) {
        if (sampler->options.mode == SAMPLE_WALL)
            ledger_repeat_last(sampler, thread);
    } else if (!is_wanted(sampler, thread)) {
        ledger_skip(sampler, thread);
        thread->is_at_rest = thread->named_us > thread->ran_us;
    } else if (!is_cancelled(sampler) && !sampler->is_full) {
        take_sample(sampler, thread);
    }
}

static uint64_t intervals_in(const struct sampler *sampler, uint64_t microseconds) {
    return microseconds * sampler->options.rate / 1000000;
}

static void tick(struct sampler *sampler, bool reads_all) {
    uint64_t current = intervals_in(sampler, monotonic_us() - sampler->began_us);
    /* If we are late only into the next interval, that one still has its own turn to come. */
    uint64_t ticks = current > sampler->tick ? current - sampler->tick : 1;
    plan_tick(sampler, sampler->tick + ticks);
    roster_update(&sampler->roster, reads_all);
    roster_remove_exited(&sampler->roster, ledger_retire, sampler);
    for (size_t i = 0; i < sampler->roster.threads.count; i++)
        ledger_charge(sampler, sampler->roster.threads.items[i], ticks);
    for (size_t i = 0; i < sampler->roster.threads.count; i++) {
        struct sampled_thread *thread = sampler->roster.threads.items[i];
        if (thread->owed && thread->step == STEP_NONE && !thread->has_exited && !thread->is_defunct)
            visit(sampler, thread);
    }
}

struct stint {
    struct sampler *sampler;
    uint64_t until_us;
};

/* This thread's exit releases even those threads that never stopped. */
static void trace(void *context) {
    const struct stint *stint = context;
    struct sampler *sampler = stint->sampler;

    /* Otherwise, on a shared processor, we would run mostly when the target had just blocked. */
    prefer_prompt_wakeups();
    for (bool is_first = true;; is_first = false) {
        serve_until(sampler, MIN(sampler->tick_us, stint->until_us));
        if (sampler->wants_modules || sampler->is_full || is_cancelled(sampler) ||
            sampler->tick_us >= stint->until_us || (!is_first && monotonic_us() >= stint->until_us))
            return;
        tick(sampler, is_first && sampler->roster.is_in_doubt);
    }
}

static bool run_stint(struct sampler *sampler, uint64_t until_us, struct error *error) {
    struct stint stint = {sampler, until_us};
    struct tracing_thread thread;
    lone_walker_trim(&sampler->walker); /* names take memory too, even if nothing is walked */
    if (!tracing_thread_start(&thread, trace, &stint, error))
        return false;
    tracing_thread_join(&thread);
    abandon_samples(sampler, true);
    sampler->profile.summary.duration_us = monotonic_us() - sampler->began_us;
    if (sampler->is_full)
        return error_set(error, ERROR_NO_MEMORY,
                         "the profile is full: memory has run out, or its stacks have reached the "
                         "limit of %d distinct frames",
                         MAX_PROFILE_NODES);
    if (!sampler->target->operations->check_alive(sampler->target, error))
        return false;
    if (sampler->refusal.code != ERROR_NONE && !sampler->profile.summary.stops &&
        !sampler->profile.summary.taken) {
        *error = sampler->refusal;
        return false;
    }
    if (sampler->refusal.code != ERROR_NONE)
        warnings_add(&sampler->debuggee->warnings, "samples are missed: %s",
                     sampler->refusal.message);
    return !sampler->wants_modules || update_libraries(sampler, error);
}

bool sampler_run(struct sampler *sampler, uint64_t until_us, struct error *error) {
    /* Being suspended during a stop would suspend the thread too. */
    sigset_t blocked = suspending_signals(), previous;
    sigaddset(&blocked, SIGCHLD);
    pthread_sigmask(SIG_BLOCK, &blocked, &previous);
    bool succeeded;
    do
        succeeded = run_stint(sampler, until_us, error);
    while (succeeded && !is_cancelled(sampler) && monotonic_us() < until_us);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return succeeded;
}

const struct profile_summary *sampler_summary(const struct sampler *sampler) {
    return &sampler->profile.summary;
}

const struct profile *sampler_finish(struct sampler *sampler) {
    abandon_samples(sampler, false);
    roster_update(&sampler->roster, true);
    uint64_t due = intervals_in(sampler, sampler->profile.summary.duration_us);
    for (size_t i = 0; i < sampler->roster.threads.count; i++) {
        struct sampled_thread *thread = sampler->roster.threads.items[i];
        ledger_charge(sampler, thread, due - MIN(due, sampler->tick));
        if (thread->is_at_rest)
            visit(sampler, thread);
    }
    ledger_close(sampler);
    return &sampler->profile;
}
