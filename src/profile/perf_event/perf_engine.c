#include "profile/perf_event/perf_engine.h"

#include <errno.h>

#include "target/process/process.h"

/* A period a little off the interval does not keep step with a target that goes by the clock. */
#define PERIOD_FACTOR 0.99382
/* Past this many timers, an idle thread gets its own only once it has run. */
#define MOST_IDLE_TIMERS 4096
/* The code that a sample ran can be dated to within this. */
#define LONGEST_NAP_US 2000
/* Births wake no one, so we look more often while threads are being born. */
#define NAP_AMONG_BIRTHS_US 250
#define BIRTHS_LAST_US 1000000
/* In cpu mode the thread table only shows threads that have no timers, or are long in the kernel.
 */
#define SHORTEST_POLL_INTERVAL_US 5000
#define REST_FOR_EACH_POLL 20
#define KERNEL_TICK_NS 10000000
/* When descriptors run out, threads that have not run for this long give up their timers. */
#define IDLE_US 200000
/* Samples that are still queued after this count as missed. */
#define LONGEST_FINISH_US 100000

/* Closes its timers, and accounts for the CPU time that they did not cover. */
static void end_timing(struct sampler *sampler, struct sampled_thread *thread) {
    bool was_timed = thread->timers != NULL;
    uint64_t untimed_until_ns = was_timed ? thread->timed_from_ns : thread->schedule.cpu_ns;
    timers_account(sampler, thread);
    timers_close(perf_of(sampler), thread);
    /* They ran on after we last read it, while the thread table takes that time for a stranger's.
     */
    if (was_timed && thread->has_exited)
        sampler->nameless_ns -=
            (int64_t)(thread->timed_from_ns + thread->timed_ns - thread->schedule.cpu_ns);
    if (sampler->options.mode == SAMPLE_CPU)
        account_write_off(sampler, thread, MAX((int64_t)(untimed_until_ns - thread->first_ns), 0));
    thread->first_ns = thread->schedule.cpu_ns;
    thread->timed_ns = 0;
}

/* False if no thread that has timers is idle. */
static bool free_idle_timers(struct sampler *sampler) {
    uint64_t now_us = monotonic_us();
    bool has_freed = false;
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        if (thread->timers && !thread->has_exited && thread->ran_us + IDLE_US < now_us) {
            end_timing(sampler, thread);
            has_freed = true;
        }
    }
    return has_freed;
}

static void start_timers(struct sampler *sampler, struct sampled_thread *thread) {
    struct perf_engine *engine = perf_of(sampler);
    if (thread->timers || thread->has_exited || monotonic_us() < engine->start_again_us ||
        timers_start(sampler, thread) || errno == ESRCH)
        return;
    int failure = errno;
    if (failure == EMFILE && free_idle_timers(sampler) && timers_start(sampler, thread))
        return;
    engine->start_again_us = monotonic_us() + IDLE_US;
    warnings_add(&sampler->debuggee->warnings,
                 "some threads are not sampled while they run (%s): each takes %zu descriptors; "
                 "raise the limit, or use --engine ptrace",
                 strerror(failure), engine->rings.count);
}

/* In wall mode a sample stands for the ticks at which the thread ran, in the kernel or not. */
static uint64_t claim_samples(struct sampler *sampler, struct sampled_thread *thread,
                              bool is_in_kernel) {
    uint64_t in_kernel = perf_of(sampler)->sees_kernel ? 0 : thread->silent_periods;
    uint64_t samples = is_in_kernel ? in_kernel : 1;
    if (sampler->options.mode == SAMPLE_WALL) {
        in_kernel = MIN(in_kernel, thread->running_ticks);
        samples = is_in_kernel ? in_kernel : thread->running_ticks - in_kernel;
        thread->running_ticks -= samples;
    }
    if (is_in_kernel)
        thread->silent_periods = 0;
    return samples;
}

static void count_sample(struct sampler *sampler, const struct perf_record *sample) {
    struct sampled_thread *thread = thread_table_find(&sampler->table, sample->thread_id);
    uint64_t time_us = sample->time_ns / 1000;
    thread->queued--;
    if (time_us < sampler->began_us || (sampler->ended_us && time_us > sampler->ended_us))
        return;
    if (!thread->own_id || !sampler->options.select)
        is_wanted(sampler, thread);
    struct sampled_thread before = *thread;
    name_thread(sampler, thread,
                &(struct target_thread){.id = thread->id, .registers = sample->registers});
    thread->is_urgent |= thread->java_thread && before.named_us > OUT_OF_DATE &&
                         (thread->name != before.name || thread->is_selected != before.is_selected);
    if (!thread->is_selected) {
        thread->silent_periods = thread->lost_periods = thread->running_ticks = 0;
        return;
    }
    struct recorded stack = record_sample(sampler, thread, sample);
    thread->is_urgent |= thread->watch.ring.control != NULL;
    if (stack.node == NOT_IN_PROFILE) {
        thread->doubtful++;
        return;
    }
    struct counted last = thread->last;
    thread->running = account_take(sampler, thread, stack, claim_samples(sampler, thread, false));
    thread->last = thread->is_at_rest ? last : thread->last; /* it has blocked since */
}

static bool count_samples(struct sampler *sampler, uint64_t until_us, struct error *error) {
    struct perf_engine *engine = perf_of(sampler);
    for (rings_drain(sampler);
         engine->next_queued < engine->queue.count && monotonic_us() < until_us;
         rings_drain(sampler)) {
        struct perf_record sample = engine->queue.items[engine->next_queued++];
        count_sample(sampler, &sample);
        free(sample.stack.buffer);
        if (sampler->wants_modules && !update_libraries(sampler, error))
            return false;
    }
    return true;
}

/* Periods that end in the kernel give no sample, so we look for the thread there ourselves. */
static void find_kernel_time(struct sampler *sampler, struct sampled_thread *thread) {
    if (thread->schedule.cpu_ns >
        thread->heard_ns + 2 * perf_of(sampler)->period_ns + KERNEL_TICK_NS)
        timers_account(sampler, thread);
    if (!thread->silent_periods || !is_wanted(sampler, thread))
        return;
    struct recorded stack = record_in_kernel(sampler, thread);
    if (stack.node != NOT_IN_PROFILE)
        thread->in_kernel =
            account_take(sampler, thread, stack, claim_samples(sampler, thread, true));
}

static void look_in_wall_mode(struct sampler *sampler, struct sampled_thread *thread) {
    if (thread->is_defunct || !needs_look(sampler, thread) || take_blocked(sampler, thread, false))
        return;
    thread->is_defunct = procfs_thread_gone(sampler->table.process, thread->id);
    thread->running_ticks += thread->is_defunct ? 0 : thread->owed;
    thread->owed = 0;
}

static void poll_threads(struct sampler *sampler, bool reads_all, uint64_t until_us) {
    struct perf_engine *engine = perf_of(sampler);
    rings_drain(sampler);
    uint64_t began_us = monotonic_us(), began_cpu_us = own_cpu_us();
    bool probes = !engine->sees_kernel && began_us >= engine->probe_again_us;
    begin_tick(sampler, reads_all);
    uint64_t rest_us = REST_FOR_EACH_POLL * (monotonic_us() - began_us);
    for (size_t i = 0; i < sampler->table.threads.count && monotonic_us() < until_us; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        if (thread->schedule.cpu_ns > thread->first_ns)
            start_timers(sampler, thread);
        if (thread->has_exited)
            continue;
        if (sampler->options.mode == SAMPLE_WALL)
            look_in_wall_mode(sampler, thread);
        if (probes && thread->timers && thread->ran_us + KERNEL_TICK_NS / 1000 > began_us)
            find_kernel_time(sampler, thread);
    }
    if (probes)
        engine->probe_again_us = began_us + SHORTEST_POLL_INTERVAL_US / 2;
    rest_after_tick(sampler, began_cpu_us);
    engine->poll_us = sampler->tick_us;
    if (sampler->options.mode == SAMPLE_CPU)
        engine->poll_us = began_us + (uint64_t)((0.5 + erand48(sampler->random)) *
                                                (double)MAX(rest_us, SHORTEST_POLL_INTERVAL_US));
}

static void welcome_newborn(struct sampler *sampler) {
    struct perf_engine *engine = perf_of(sampler);
    size_t kept = 0;
    for (size_t i = 0; i < engine->newborn.count; i++) {
        int id = engine->newborn.items[i];
        struct sampled_thread *thread = thread_table_add(&sampler->table, id);
        if (thread)
            start_timers(sampler, thread);
        else if (!procfs_thread_gone(sampler->table.process, id)) /* it has yet to run */
            engine->newborn.items[kept++] = id;
        engine->born_us = monotonic_us();
    }
    engine->newborn.count = kept;
}

static bool run(struct sampler *sampler, uint64_t until_us, struct error *error) {
    struct perf_engine *engine = perf_of(sampler);
    for (bool is_first = true; !is_cancelled(sampler) && !sampler->is_full;) {
        if (!count_samples(sampler, MIN(until_us, monotonic_us() + LONGEST_NAP_US), error))
            return false;
        welcome_newborn(sampler);
        code_history_advance(&sampler->history);
        if (monotonic_us() >= engine->poll_us && engine->poll_us < until_us) {
            poll_threads(sampler, is_first && sampler->table.is_in_doubt,
                         MAX(until_us, monotonic_us() + KERNEL_TICK_NS / 1000));
            is_first = false;
        }
        uint64_t now_us = monotonic_us();
        if (now_us >= until_us || sampler->wants_modules)
            break;
        uint64_t nap_us =
            now_us < engine->born_us + BIRTHS_LAST_US ? NAP_AMONG_BIRTHS_US : LONGEST_NAP_US;
        uint64_t wake_us = MIN(MIN(until_us, engine->poll_us), now_us + nap_us);
        struct timespec nap = timespec_of_us(wake_us - MIN(wake_us, now_us));
        if (engine->next_queued == engine->queue.count)
            ppoll(engine->polled, engine->rings.count, &nap, NULL);
    }
    return true;
}

static void finish(struct sampler *sampler) {
    struct perf_engine *engine = perf_of(sampler);
    struct error ignored;
    for (size_t i = 0; i < sampler->table.threads.count; i++)
        timers_stop(engine, sampler->table.threads.items[i]);
    count_samples(sampler, monotonic_us() + LONGEST_FINISH_US, &ignored);
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        thread->doubtful += thread->queued;
    }
}

static void retire(struct sampler *sampler, struct sampled_thread *thread) {
    struct perf_engine *engine = perf_of(sampler);
    end_timing(sampler, thread);
    if (sampler->options.select && !thread->is_selected)
        return;
    sampler->profile.summary.lost += thread->lost_periods;
    thread->doubtful += thread->lost_periods;
    if (sampler->options.mode == SAMPLE_WALL) {
        account_miss_at(sampler, thread,
                        thread->running.count ? thread->running : thread->in_kernel,
                        thread->running_ticks);
    } else if (engine->sees_kernel) {
        account_miss(sampler, thread, thread->doubtful + thread->silent_periods);
    } else {
        account_miss(sampler, thread, thread->doubtful);
        account_miss_at(sampler, thread, thread->in_kernel, thread->silent_periods);
    }
}

static void destroy(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->table.threads.count; i++)
        timers_close(perf_of(sampler), sampler->table.threads.items[i]);
    rings_close(perf_of(sampler));
    free(perf_of(sampler)->newborn.items);
    sampler->engine = NULL;
}

static bool explain_failure(int failure, struct error *error) {
    if (failure == ENOSYS || failure == ENOENT || failure == EINVAL || failure == ENODEV)
        return error_set(error, ERROR_UNSUPPORTED, "this kernel lacks perf events: %s",
                         strerror(failure));
    if (failure != EACCES && failure != EPERM)
        return error_set(error, ERROR_SYSTEM, "perf events cannot be opened: %s",
                         strerror(failure));
    return error_set(error, ERROR_PERMISSION,
                     "perf events are not permitted: they need CAP_PERFMON, or "
                     "kernel.perf_event_paranoid 2 or less and no seccomp filter against them");
}

static bool open_engine(struct sampler *sampler, struct error *error) {
    struct perf_engine *engine = perf_of(sampler);
    const struct perf_access *access = process_perf_access(sampler->target);
    if (access->error)
        return explain_failure(access->error, error);
    engine->sees_kernel = access->sees_kernel;
    engine->period_ns = (uint64_t)((double)interval_ns(sampler) * PERIOD_FACTOR);
    if (!rings_open(engine))
        return errno == ENOMEM ? error_set(error, ERROR_PERMISSION,
                                           "too little memory may be locked for perf events: "
                                           "raise `ulimit -l` or kernel.perf_event_mlock_kb")
                               : explain_failure(errno, error);
    size_t count = sampler->table.threads.count, timers = count * engine->rings.count;
    bool starts_all = timers <= MOST_IDLE_TIMERS &&
                      timers + count < (size_t)MAX(sampler->table.descriptor_limit, 0) / 2;
    if ((size_t)MAX(sampler->table.descriptor_limit, 0) < count + 16 * engine->rings.count + 32)
        return error_set(error, ERROR_SYSTEM,
                         "perf events need more file descriptors than `ulimit -Hn` allows");
    procfs_reserve_descriptors(sampler->table.process, count + MIN(timers, MOST_IDLE_TIMERS));
    for (size_t i = 0; i < count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        if (starts_all || procfs_thread_place(sampler->table.process, thread->id).state == 'R')
            start_timers(sampler, thread);
    }
    return true;
}

const struct engine PERF_ENGINE = {
    ENGINE_PERF, sizeof(struct perf_engine), open_engine, run, finish, retire, destroy};
