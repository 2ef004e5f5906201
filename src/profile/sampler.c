#include "base/log.h"
#include "profile/sampling.h"
#include "target/process/process.h"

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

bool update_libraries(struct sampler *sampler, struct error *error) {
    if (!sample_walker_update_modules(&sampler->walker, error))
        return false;
    uint64_t now_us = monotonic_us();
    uint64_t interval_us = LEAST_MODULES_INTERVAL_US +
                           MODULES_INTERVAL_PER_MAPPING_US * sampler->target->mappings.count;
    uint64_t saved_us = MIN(now_us, MODULES_IN_A_BURST * interval_us);
    sampler->modules_again_us = MAX(sampler->modules_again_us, now_us - saved_us) + interval_us;
    if (sampler->has_replaced_library)
        sampler->replaced_ns = monotonic_ns();
    sampler->wants_modules = sampler->has_replaced_library = false;
    return true;
}

static void end_engine(struct sampler *sampler) {
    if (sampler->engine_state)
        sampler->engine->destroy(sampler);
    free(sampler->engine_state);
    sampler->engine_state = NULL;
}

/* The first that can start, of those that were asked for. */
static bool start_engine(struct sampler *sampler, struct error *error) {
    static const struct engine *const ENGINES[] = {&PERF_ENGINE, &PTRACE_ENGINE};
    struct profile_summary *summary = &sampler->profile.summary;
    enum sample_engine asked = sampler->options.engine;
    const char *reason = asked == ENGINE_AUTO ? "the kernel allows perf events" : "as asked";
    for (size_t i = 0; i < COUNT_OF(ENGINES); i++) {
        if (asked != ENGINE_AUTO && asked != ENGINES[i]->kind)
            continue;
        sampler->engine = ENGINES[i];
        summary->engine = ENGINES[i]->kind;
        (void)snprintf(summary->engine_reason, sizeof summary->engine_reason, "%.*s",
                       (int)sizeof summary->engine_reason - 1, reason);
        if (!(sampler->engine_state = calloc(1, ENGINES[i]->state_size)))
            return error_no_memory(error);
        if (ENGINES[i]->start(sampler, error))
            return true;
        end_engine(sampler);
        reason = error->message;
        log_debug("sampler: an engine cannot start: %s", reason);
    }
    return false;
}

static bool begin(struct sampler *sampler, struct error *error) {
    if (!profile_init(&sampler->profile, sampler->options.detail))
        return error_no_memory(error);
    if (!update_libraries(sampler, error) ||
        !thread_table_init(&sampler->table, sampler->target, error))
        return false;
    process_infer_signature_mask(sampler->target);
    process_perf_access(sampler->target);
    sample_walker_forget(&sampler->walker);
    identify_threads(sampler);
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        is_wanted(sampler, thread);
        if (!thread->java_thread && sampler->history.vm_schedule_file < 0)
            name_thread(sampler, thread, NULL);
    }
    /* The choice of one thread may depend on the names of those after it. */
    for (size_t i = 0; sampler->options.select && i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        if (!thread->is_selected)
            continue;
        thread->named_us = 0;
        name_thread(sampler, thread, NULL);
    }
    code_history_advance(&sampler->history);

    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    memcpy(sampler->random, &now.tv_nsec, sizeof sampler->random);
    sampler->profile.jvm = debuggee_summary(sampler->debuggee);
    sampler->profile.summary = (struct profile_summary){
        .mode = sampler->options.mode,
        .rate = sampler->options.rate,
        .began_unix_ns = (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec};
    if (!start_engine(sampler, error))
        return false;
    thread_table_update(&sampler->table, true);
    account_open(sampler);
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
    sampler->debuggee = debuggee;
    sample_walker_init(&sampler->walker, debuggee);
    sampler->target = debuggee->target;
    sampler->history = (struct code_history){.view = &sampler->walker.kept, .vm_schedule_file = -1};
    sampler->recorder = (struct recorder){.profile = &sampler->profile, .walker = &sampler->walker};
    if (begin(sampler, error))
        return sampler;
    sampler_destroy(sampler);
    return NULL;
}

void sampler_destroy(struct sampler *sampler) {
    if (!sampler)
        return;
    end_engine(sampler);
    code_history_deinit(&sampler->history);
    thread_table_deinit(&sampler->table);
    recorder_deinit(&sampler->recorder);
    sample_walker_deinit(&sampler->walker);
    profile_deinit(&sampler->profile);
    free(sampler->java_threads.list.items);
    free(sampler);
}

bool needs_look(struct sampler *sampler, struct sampled_thread *thread) {
    if (!thread->owed)
        return false;
    if (thread->is_at_rest && (thread->is_selected || !sampler->options.select)) {
        account_repeat_last(sampler, thread);
        return false;
    }
    if (!thread->is_at_rest && is_wanted(sampler, thread))
        return true;
    thread->owed = 0;
    thread->is_at_rest |= thread->named_us > thread->ran_us;
    return false;
}

static uint64_t intervals_in(const struct sampler *sampler, uint64_t microseconds) {
    return microseconds * sampler->options.rate / 1000000;
}

static void charge_ticks(struct sampler *sampler, uint64_t ticks) {
    for (size_t i = 0; sampler->options.mode == SAMPLE_WALL && i < sampler->table.threads.count;
         i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        /* One that is new may not have been there for any tick that we were late for. */
        if (!thread->has_exited && !thread->is_defunct)
            thread->owed += thread->own_id ? ticks : MIN(ticks, 1);
    }
}

void begin_tick(struct sampler *sampler, bool reads_all) {
    uint64_t current = intervals_in(sampler, monotonic_us() - sampler->began_us);
    /* If we are late only into the next interval, that one still has its own turn to come. */
    uint64_t ticks = current > sampler->tick ? current - sampler->tick : 1;
    plan_tick(sampler, sampler->tick + ticks);
    thread_table_update(&sampler->table, reads_all);
    thread_table_remove_exited(&sampler->table, account_retire, sampler);
    charge_ticks(sampler, ticks);
}

void rest_after_tick(struct sampler *sampler, uint64_t began_cpu_us) {
    uint64_t used_us = own_cpu_us() - began_cpu_us;
    if (2 * used_us > interval_ns(sampler) / 1000)
        sampler->tick_us = MAX(sampler->tick_us, monotonic_us() + used_us);
}

static bool run_engine(struct sampler *sampler, uint64_t until_us, struct error *error) {
    sample_walker_trim(&sampler->walker); /* names take memory too, even if nothing is walked */
    bool succeeded = sampler->engine->run(sampler, until_us, error);
    sampler->profile.summary.duration_us = monotonic_us() - sampler->began_us;
    if (sampler->is_full)
        return error_set(error, ERROR_NO_MEMORY,
                         "the profile is full: memory has run out, or its stacks have reached the "
                         "limit of %d distinct frames",
                         MAX_PROFILE_NODES);
    return sampler->target->operations->check_alive(sampler->target, error) && succeeded &&
           (!sampler->wants_modules || update_libraries(sampler, error));
}

bool sampler_run(struct sampler *sampler, uint64_t until_us, struct error *error) {
    bool succeeded;
    do
        succeeded = run_engine(sampler, until_us, error);
    while (succeeded && !is_cancelled(sampler) && monotonic_us() < until_us);
    return succeeded;
}

const struct profile_summary *sampler_summary(const struct sampler *sampler) {
    return &sampler->profile.summary;
}

const struct profile *sampler_finish(struct sampler *sampler) {
    sampler->ended_us = sampler->began_us + sampler->profile.summary.duration_us;
    sampler->engine->finish(sampler);
    thread_table_update(&sampler->table, true);
    uint64_t due = intervals_in(sampler, sampler->profile.summary.duration_us);
    charge_ticks(sampler, due - MIN(due, sampler->tick));
    for (size_t i = 0; i < sampler->table.threads.count; i++)
        if (sampler->table.threads.items[i]->is_at_rest)
            needs_look(sampler, sampler->table.threads.items[i]);
    account_close(sampler);
    return &sampler->profile;
}

void sampler_end(struct sampler *sampler, struct profile *profile) {
    *profile = *sampler_finish(sampler);
    sampler->profile = (struct profile){0};
    sampler_destroy(sampler);
}
