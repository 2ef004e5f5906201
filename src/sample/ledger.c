#include "sample/sampling.h"

/*
 * CPU time is reported in steps of up to 10 ms, and a thread is not always running when its turn
 * comes. So some samples may wait for later turns before they count as missed.
 */
#define PATIENCE_SAMPLES 4
#define PATIENCE_NS 10000000

static uint64_t interval_ns(const struct sampler *sampler) {
    return sample_interval_ns(&sampler->profile.summary);
}

void ledger_open(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->roster.threads.count; i++) {
        struct sampled_thread *thread = sampler->roster.threads.items[i];
        thread->first_ns = thread->charged_ns = thread->schedule.cpu_ns;
    }
    sampler->nameless_ns = -(int64_t)sampler->roster.unexplained_ns;
}

void ledger_charge(struct sampler *sampler, struct sampled_thread *thread, uint64_t ticks) {
    if (thread->step == STEP_STOPPING && !thread->is_defunct) /* exiting, it would never stop */
        thread->is_defunct = procfs_thread_gone(sampler->roster.process, thread->id);
    ticks = thread->has_exited || thread->is_defunct ? 0 : ticks;
    thread->stood += thread->step == STEP_STOPPING ? ticks : 0;
    if (sampler->options.mode == SAMPLE_WALL) {
        /* One that is new may not have been there for any tick that we were late for. */
        thread->owed += thread->own_id ? ticks : MIN(ticks, 1);
        return;
    }
    if (thread->schedule.cpu_ns <= thread->charged_ns)
        return;
    /* A random start gives a thread that uses less than an interval its due chance. */
    if (!thread->spare_ns)
        thread->spare_ns = 1 + (uint64_t)nrand48(sampler->random) % interval_ns(sampler);
    uint64_t unpaid_ns = thread->spare_ns - 1 + thread->schedule.cpu_ns - thread->charged_ns;
    thread->charged_ns = thread->schedule.cpu_ns;
    thread->owed += unpaid_ns / interval_ns(sampler);
    thread->spare_ns = 1 + unpaid_ns % interval_ns(sampler);
}

static void add_not_sampled(struct sampler *sampler, uint32_t thread_name, uint64_t samples) {
    uint32_t node = record_mark(&sampler->recorder, "[not sampled]");
    uint32_t count = profile_count(&sampler->profile, node, thread_name);
    if (count != NOT_IN_PROFILE) {
        sampler->profile.counts.items[count].samples += samples;
        sampler->profile.summary.missed += samples;
    }
}

static void take(struct sampler *sampler, struct sampled_thread *thread, uint64_t samples) {
    sampler->profile.counts.items[thread->last_count].samples += samples;
    sampler->profile.summary.taken += samples;
    sampler->profile.summary.incomplete += thread->last_was_incomplete ? samples : 0;
    thread->owed -= samples;
}

/* The thread's last stack stands in for up to a second's worth, so that its share holds. */
static void miss(struct sampler *sampler, struct sampled_thread *thread, uint64_t samples) {
    uint64_t carried = thread->last_count ? MIN(samples, sampler->options.rate) : 0;
    sampler->profile.counts.items[thread->last_count].samples += carried;
    sampler->profile.summary.missed += carried;
    if (samples > carried)
        add_not_sampled(sampler, thread->name, samples - carried);
    thread->owed -= samples;
}

static uint64_t patience(const struct sampler *sampler) {
    return sampler->options.mode == SAMPLE_CPU
               ? PATIENCE_SAMPLES + PATIENCE_NS / interval_ns(sampler)
               : 0;
}

void ledger_skip(struct sampler *sampler, struct sampled_thread *thread) {
    thread->owed = MIN(thread->owed - (thread->owed > 0), patience(sampler));
}

void ledger_pay(struct sampler *sampler, struct sampled_thread *thread, uint32_t node,
                bool is_incomplete) {
    uint32_t count = profile_count(&sampler->profile, node, thread->name);
    sampler->is_full |= count == NOT_IN_PROFILE;
    if (count == NOT_IN_PROFILE)
        return;
    thread->last_count = count;
    thread->last_was_incomplete = is_incomplete;
    /* A thread stops only when its system call ends, and all the time until then went on that. */
    uint64_t used_ns = thread->schedule.cpu_ns - thread->before_stop.cpu_ns;
    if (sampler->options.mode == SAMPLE_CPU && thread->stood) {
        ledger_charge(sampler, thread, 0);
        thread->stood =
            MIN(thread->stood, (used_ns + interval_ns(sampler) / 2) / interval_ns(sampler));
    }
    take(sampler, thread, MIN(thread->owed, 1 + thread->stood));
    thread->stood = 0;
    miss(sampler, thread, thread->owed - MIN(thread->owed, patience(sampler)));
}

void ledger_repeat_last(struct sampler *sampler, struct sampled_thread *thread) {
    take(sampler, thread, thread->owed);
}

void ledger_retire(void *context, struct sampled_thread *thread) {
    struct sampler *sampler = context;
    ledger_charge(sampler, thread, 0);
    uint64_t used_ns = thread->charged_ns - thread->first_ns;
    if (sampler->options.select && !thread->is_selected) {
        sampler->nameless_ns += thread->named_us ? 0 : (int64_t)used_ns;
        return;
    }
    if (sampler->options.mode == SAMPLE_CPU && used_ns < interval_ns(sampler)) {
        sampler->stray_ns += (int64_t)(used_ns - (thread->last_count ? interval_ns(sampler) : 0));
        return;
    }
    if (!thread->owed)
        return;
    if (!thread->named_us && thread->has_exited)
        thread->name = profile_thread(&sampler->profile, OTHER_THREADS);
    else if (!thread->named_us && is_wanted(sampler, thread))
        name_thread(sampler, thread, NULL);
    miss(sampler, thread, thread->owed);
}

void ledger_close(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->roster.threads.count; i++)
        ledger_retire(sampler, sampler->roster.threads.items[i]);
    /* What threads used after we last read them, and before they exited. */
    sampler->nameless_ns += (int64_t)sampler->roster.unexplained_ns;
    if (sampler->options.mode != SAMPLE_CPU)
        return;
    if (!sampler->options.select)
        sampler->stray_ns += sampler->nameless_ns;
    else if (sampler->nameless_ns >= (int64_t)interval_ns(sampler))
        warnings_add(&sampler->debuggee->warnings,
                     "%.3f s of CPU time is left out: its threads were too brief to be named",
                     (double)sampler->nameless_ns / 1e9);
    if (sampler->stray_ns >= (int64_t)interval_ns(sampler))
        add_not_sampled(sampler, profile_thread(&sampler->profile, OTHER_THREADS),
                        (uint64_t)sampler->stray_ns / interval_ns(sampler));
}
