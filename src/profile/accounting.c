#include "profile/sampling.h"

#define MAX_STAND_INS 256
/* With fewer, a thread's count is only compared with its CPU time together with others'. */
#define LEAST_TO_BALANCE 20

void account_open(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->table.threads.count; i++) {
        struct sampled_thread *thread = sampler->table.threads.items[i];
        thread->first_ns = thread->schedule.cpu_ns;
    }
    sampler->nameless_ns = -(int64_t)sampler->table.unexplained_ns;
}

static void add_taken(struct sampler *sampler, struct counted sample, uint64_t samples) {
    sampler->profile.counts.items[sample.count].samples += samples;
    sampler->profile.summary.taken += samples;
    sampler->profile.summary.incomplete += sample.is_incomplete ? samples : 0;
}

/* Reservoir sampling. */
static void offer_stand_in(struct sampler *sampler, struct sampled_thread *thread) {
    uint64_t place = (uint64_t)nrand48(sampler->random) % ++thread->taken;
    if (thread->stand_ins.count < MAX_STAND_INS)
        ARRAY_APPEND(&thread->stand_ins, &thread->last, 1);
    else if (place < MAX_STAND_INS)
        thread->stand_ins.items[place] = thread->last;
}

struct counted account_take(struct sampler *sampler, struct sampled_thread *thread,
                            struct recorded stack, uint64_t samples) {
    uint32_t count = profile_count(&sampler->profile, stack.node, thread->name);
    sampler->is_full |= count == NOT_IN_PROFILE;
    if (count == NOT_IN_PROFILE)
        return (struct counted){0};
    thread->last = (struct counted){count, stack.is_incomplete};
    add_taken(sampler, thread->last, samples);
    for (uint64_t i = 0; sampler->options.mode == SAMPLE_CPU && i < samples; i++)
        offer_stand_in(sampler, thread);
    return thread->last;
}

static void add_missed(struct sampler *sampler, uint32_t count, uint64_t samples) {
    if (count == NOT_IN_PROFILE)
        return;
    sampler->profile.counts.items[count].samples += samples;
    sampler->profile.summary.missed += samples;
}

static void add_not_sampled(struct sampler *sampler, uint32_t thread_name, uint64_t samples) {
    uint32_t node = record_mark(&sampler->recorder, "[not sampled]");
    add_missed(sampler, profile_count(&sampler->profile, node, thread_name), samples);
}

/* A stack stands in for up to a second's worth, so that its thread's share holds. */
void account_miss_at(struct sampler *sampler, struct sampled_thread *thread, struct counted where,
                     uint64_t samples) {
    uint64_t carried = where.count ? MIN(samples, sampler->options.rate) : 0;
    add_missed(sampler, where.count, carried);
    if (samples == carried)
        return;
    if (!thread->named_us && thread->has_exited)
        thread->name = profile_thread(&sampler->profile, OTHER_THREADS);
    else if (!thread->named_us && is_wanted(sampler, thread))
        name_thread(sampler, thread, NULL);
    add_not_sampled(sampler, thread->name, samples - carried);
}

void account_miss(struct sampler *sampler, struct sampled_thread *thread, uint64_t samples) {
    size_t choices = thread->stand_ins.count;
    uint64_t carried = choices ? MIN(samples, thread->taken * sampler->options.rate) : 0;
    for (uint64_t i = 0; i < carried; i++)
        add_missed(sampler,
                   thread->stand_ins.items[(size_t)nrand48(sampler->random) % choices].count, 1);
    account_miss_at(sampler, thread, (struct counted){0}, samples - carried);
}

void account_pay(struct sampler *sampler, struct sampled_thread *thread, struct recorded stack,
                 uint64_t stood) {
    uint64_t taken = MIN(thread->owed, stood);
    account_miss_at(sampler, thread, account_take(sampler, thread, stack, taken),
                    thread->owed - taken);
    thread->owed = 0;
}

void account_repeat_last(struct sampler *sampler, struct sampled_thread *thread) {
    add_taken(sampler, thread->last, thread->owed);
    thread->owed = 0;
}

static void take_back(struct sampler *sampler, struct sampled_thread *thread, uint64_t samples) {
    for (; samples && thread->stand_ins.count; samples--) {
        struct counted *chosen =
            &thread->stand_ins.items[(size_t)nrand48(sampler->random) % thread->stand_ins.count];
        add_taken(sampler, *chosen, (uint64_t)-1);
        *chosen = thread->stand_ins.items[--thread->stand_ins.count];
    }
}

void account_write_off(struct sampler *sampler, const struct sampled_thread *thread,
                       int64_t cpu_ns) {
    if (!sampler->options.select || thread->is_selected)
        sampler->stray_ns += cpu_ns;
    else if (!thread->named_us)
        sampler->nameless_ns += cpu_ns;
}

/*
 * Chance makes a count differ by about its square root. Paying off the difference with the next
 * sample would move time from short bursts to long ones, so it is spread over all of them.
 */
void account_balance(struct sampler *sampler, struct sampled_thread *thread) {
    uint64_t used_ns = thread->schedule.cpu_ns - thread->first_ns;
    uint64_t due = (used_ns + interval_ns(sampler) / 2) / interval_ns(sampler);
    uint64_t lack = due - MIN(due, thread->taken);
    if (thread->was_passed_over)
        return;
    if (thread->taken < LEAST_TO_BALANCE && lack * lack <= 9 * due)
        account_write_off(sampler, thread,
                          (int64_t)(used_ns - thread->taken * interval_ns(sampler)));
    else if (sampler->options.select && !thread->is_selected)
        account_write_off(sampler, thread, (int64_t)used_ns);
    else if (lack)
        account_miss(sampler, thread, lack);
    else
        take_back(sampler, thread, thread->taken - due);
}

void account_retire(void *context, struct sampled_thread *thread) {
    struct sampler *sampler = context;
    if (thread->is_retired)
        return;
    thread->is_retired = true;
    sampler->engine->retire(sampler, thread);
    if (!sampler->options.select || thread->is_selected)
        account_miss_at(sampler, thread, thread->last, thread->owed);
    thread->owed = 0;
}

void account_close(struct sampler *sampler) {
    for (size_t i = 0; i < sampler->table.threads.count; i++)
        account_retire(sampler, sampler->table.threads.items[i]);
    struct profile_summary *summary = &sampler->profile.summary;
    /* What threads used after we last read them, and before they exited. */
    sampler->nameless_ns += (int64_t)sampler->table.unexplained_ns;
    if (sampler->options.mode == SAMPLE_CPU) {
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
    summary->lost = MIN(summary->lost, summary->missed);
}
