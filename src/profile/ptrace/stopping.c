#include <signal.h>

#include "profile/ptrace/ptrace_engine.h"
#include "target/process/permission.h"
#include "target/process/system_calls.h"
#include "target/process/traced_thread.h"

/* A thread that is on a processor stops well within this. One that is not is left to stop later. */
#define PROMPT_STOP_US 150
/* A thread that has been slower that often in a row is watched only once in so many samples. */
#define WATCHED_SLOW_STOPS 4
/* In case the signal that announces a stop is lost. */
#define LONGEST_NAP_US 1000
#define FORGET_INTERVAL_US 100000
/* From preempting a thread to reading the clock. */
#define SWITCH_US 30
/* The kernel brings the CPU time of a running thread up to date at least this often. */
#define KERNEL_TICK_US 12000
/* How many samples must find a thread outside native code before it is interrupted from afar. */
#define FIRST_WARY_LOOKS 16
#define WARY_LOOKS_AFTER_A_CALL 5000
/* After we have waited this long for a processor, we move only for threads that have been seen in
 * native code. */
#define LONG_WAIT_US 10000
#define CROWDED_US 2000000

static void end_sample(struct sampler *sampler, struct sampled_thread *thread) {
    typeof(ptrace_of(sampler)->under_way) *under_way = &ptrace_of(sampler)->under_way;
    if (thread->capture)
        thread_sample_clear(thread->capture);
    free(thread->capture);
    thread->capture = NULL;
    thread->step = STEP_NONE;
    thread->saw_modules = false;
    for (size_t i = 0; i < under_way->count; i++)
        if (under_way->items[i] == thread)
            under_way->items[i] = under_way->items[--under_way->count];
}

static void note_refusal(struct sampler *sampler, struct sampled_thread *thread) {
    if (procfs_thread_gone(sampler->table.process, thread->id))
        thread->is_defunct = true;
    else if (ptrace_of(sampler)->refusal.code == ERROR_NONE)
        explain_refusal(sampler->table.process, sampler->target->pid, thread->id,
                        &ptrace_of(sampler)->refusal);
}

static void pay(struct sampler *sampler, struct sampled_thread *thread, struct recorded stack,
                uint64_t weight) {
    if (sampler->options.mode == SAMPLE_WALL)
        account_pay(sampler, thread, stack, weight);
    else
        account_take(sampler, thread, stack, weight);
}

static void note_wait(struct ptrace_engine *engine, uint64_t ready_us) {
    if (monotonic_us() > ready_us + LONG_WAIT_US)
        engine->crowded_until_us = monotonic_us() + CROWDED_US;
}

/* We go there first and look then: the other way round would miss the start of each burst. */
static void join_processor(struct sampler *sampler, struct sampled_thread *thread) {
    struct ptrace_engine *engine = ptrace_of(sampler);
    int processor = procfs_thread_place(sampler->table.process, thread->id).processor;
    thread->interrupt.processor = processor;
    uint64_t began_us = monotonic_us();
    if (processor == sched_getcpu() ||
        !interrupter_move_to(&engine->interrupter, &thread->interrupt))
        return;
    engine->awake_us = monotonic_us();
    note_wait(engine, began_us);
}

static bool needs_wary_interrupt(const struct ptrace_engine *engine,
                                 const struct sampled_thread *thread) {
    if (thread->has_made_calls)
        return thread->java_thread && thread->clean_looks < WARY_LOOKS_AFTER_A_CALL;
    return thread->java_thread && thread->clean_looks < FIRST_WARY_LOOKS &&
           monotonic_us() > engine->crowded_until_us;
}

static enum interrupt_result interrupt(struct sampler *sampler, struct sampled_thread *thread) {
    struct ptrace_engine *engine = ptrace_of(sampler);
    struct interrupt *interrupt = &thread->interrupt;
    bool is_wary = needs_wary_interrupt(engine, thread);
    *interrupt = (struct interrupt){.id = thread->id,
                                    .call_file = -1,
                                    .only_if_running =
                                        sampler->options.mode == SAMPLE_CPU && !thread->must_hold,
                                    .code = interrupt->code,
                                    .processor = interrupt->processor};
    if (thread->last_stop.id)
        thread_sample_warm_up(&sampler->walker, &thread->last_stop, thread->java_thread);
    if (is_wary)
        join_processor(sampler, thread);
    thread_table_read(&sampler->table, thread);
    thread->before_stop = thread->schedule;
    if (interrupt->only_if_running && thread->ran_us + KERNEL_TICK_US < monotonic_us())
        return LEFT_BLOCKED; /* or it waits for a processor */
    int processor = sched_getcpu();
    enum interrupt_result result =
        (is_wary ? interrupt_warily : interrupt_if_harmless)(&engine->interrupter, interrupt);
    thread->running_us = monotonic_us();
    engine->awake_us = processor == sched_getcpu() ? engine->awake_us : thread->running_us;
    thread->looked_us = engine->awake_us - SWITCH_US;
    thread->has_made_calls |= interrupt->has_been_in_call;
    thread->clean_looks =
        interrupt->has_been_in_call ? 0 : thread->clean_looks + (result == INTERRUPTED);
    /* A signal of its own would stop it, and it cannot be detached before it has stopped. */
    engine->must_let_go |= interrupt->is_seized && result != INTERRUPTED;
    return result;
}

static void begin_stop(struct sampler *sampler, struct sampled_thread *thread) {
    bool has_room = ARRAY_APPEND(&ptrace_of(sampler)->under_way, &thread, 1) &&
                    (thread->capture = calloc(1, sizeof *thread->capture));
    sampler->is_full |= !has_room;
    enum interrupt_result result = has_room ? interrupt(sampler, thread) : LEFT_BLOCKED;
    thread->step = STEP_STOPPING;
    thread->owed_at_stop = thread->owed;
    if (result == INTERRUPTED)
        return;
    bool saw_modules = thread->saw_modules;
    end_sample(sampler, thread);
    thread->saw_modules = saw_modules;
    thread->must_hold = false;
    if (result == NOT_SEIZED)
        note_refusal(sampler, thread);
    if (result != LEFT_RUNNING)
        return;
    struct recorded stack = record_in_native(sampler, thread);
    ptrace_of(sampler)->awake_us = monotonic_us();
    if (stack.node != NOT_IN_PROFILE)
        pay(sampler, thread, stack, 1);
}

static void stop_again(struct sampler *sampler, struct sampled_thread *thread) {
    end_sample(sampler, thread);
    thread->must_hold = true;
    begin_stop(sampler, thread);
}

/* The thread runs again by now. */
static void conclude(struct sampler *sampler, struct sampled_thread *thread,
                     enum walk_verdict verdict, const struct thread_stack *stack) {
    uint64_t now_us = monotonic_us();
    bool was_held = thread->must_hold;
    struct error ignored;
    thread->must_hold = false;
    if (verdict == WALK_LIBRARY_REPLACED) {
        sampler->wants_modules = true;
    } else if (verdict == WALK_STALE || has_become_java(sampler, thread, thread->capture, stack)) {
        if (!was_held)
            return stop_again(sampler, thread);
    } else if (!is_whole(stack) && !thread->saw_modules &&
               (sampler->wants_modules || now_us >= sampler->modules_again_us)) {
        sampler->wants_modules = thread->saw_modules = true;
        thread->step = STEP_AWAITING_MODULES;
        return;
    } else if (verdict == WALK_INCOMPLETE && !was_held &&
               now_us >= ptrace_of(sampler)->forget_again_us) {
        ptrace_of(sampler)->forget_again_us = now_us + FORGET_INTERVAL_US;
        sample_walker_forget(&sampler->walker);
        return stop_again(sampler, thread);
    } else if (stack->complete ||
               sampler->target->operations->check_alive(sampler->target, &ignored)) {
        struct recorded recorded = record_stack(&sampler->recorder, stack);
        thread->last_stop = thread->capture->thread.os;
        thread->last_stop_node = recorded.node;
        name_thread(sampler, thread, &thread->last_stop);
        if (thread->is_selected)
            pay(sampler, thread, recorded, thread->weight);
    }
    end_sample(sampler, thread);
}

/*
 * How many samples a stop stands for. In wall mode that is each tick until it stopped. A thread
 * that was waiting for a processor was using no CPU time, and one that was in the kernel used all
 * the time until it stopped there.
 */
static uint64_t weigh_stop(struct sampler *sampler, struct sampled_thread *thread) {
    if (sampler->options.mode == SAMPLE_WALL)
        return 1 + thread->owed - MIN(thread->owed, thread->owed_at_stop);
    if (thread->must_hold)
        return thread->weight;
    thread_table_read(&sampler->table, thread);
    uint64_t elapsed_ns = (monotonic_us() - thread->looked_us) * 1000;
    uint64_t queued_ns = thread->schedule.queued_ns - thread->before_stop.queued_ns;
    uint64_t used_ns = thread->schedule.cpu_ns - thread->before_stop.cpu_ns;
    if (queued_ns > elapsed_ns)
        return 0;
    return MAX(MIN(used_ns, elapsed_ns - queued_ns) / interval_ns(sampler), 1);
}

static void release(struct sampler *sampler, struct sampled_thread *thread) {
    struct profile_summary *summary = &sampler->profile.summary;
    traced_thread_detach(thread->id);
    uint64_t stopped_us = monotonic_us() - thread->running_us;
    summary->stops++;
    summary->stopped_us += stopped_us;
    summary->longest_stop_us = MAX(summary->longest_stop_us, stopped_us);
    thread->step = STEP_CAPTURED;
    thread->did_not_stop = false;
}

/*
 * One that was off its processor at a system call was either preempted there, by us, or had only
 * just been woken, and then stands where it waited, which is not where its CPU time goes.
 */
static bool was_just_woken(struct sampler *sampler, struct sampled_thread *thread,
                           const struct target_thread *position) {
    struct task_status status;
    if (sampler->options.mode != SAMPLE_CPU || thread->schedule.runs == thread->before_stop.runs ||
        !procfs_status(sampler->table.process, thread->id, &status))
        return false;
    bool was_preempted = status.preemptions != thread->preemptions;
    thread->preemptions = status.preemptions;
    return !was_preempted && sampler->target->arch->follows_system_call(
                                 target_reader(sampler->target), position->registers.pc);
}

static void serve_stop(struct sampler *sampler, struct sampled_thread *thread,
                       struct target_thread *position) {
    position->cut_call = call_cut_short(sampler->target, position);
    warn_of_cut_call(&sampler->debuggee->warnings, position);
    thread->weight = weigh_stop(sampler, thread);
    if (!thread->weight) {
        release(sampler, thread);
        return end_sample(sampler, thread);
    }
    traced_threads_read_optional(sampler->target, position, 1);
    thread_sample_take(&sampler->walker, thread->capture, position, thread->java_thread,
                       thread->own_id);
    struct thread_stack stack;
    bool holds = thread->must_hold || !thread_sample_lasts(thread->capture);
    enum walk_verdict verdict =
        holds ? sample_walk_twice(&sampler->walker, thread->capture, true, &stack) : WALK_VALID;
    release(sampler, thread);
    if (!thread->must_hold && was_just_woken(sampler, thread, position))
        end_sample(sampler, thread);
    else if (holds)
        conclude(sampler, thread, verdict, &stack);
}

/* Stopped threads come first, as they are waiting for us. False if there was nothing to do. */
static bool serve_one(struct sampler *sampler) {
    struct sampled_thread *captured = NULL;
    for (size_t i = 0; i < ptrace_of(sampler)->under_way.count; i++) {
        struct sampled_thread *thread = ptrace_of(sampler)->under_way.items[i];
        struct target_thread position = {.id = thread->id};
        if (thread->step == STEP_CAPTURED)
            captured = thread;
        if (thread->step != STEP_STOPPING)
            continue;
        uint64_t now_us = monotonic_us();
        if (traced_thread_read(sampler->target->arch, &position)) {
            serve_stop(sampler, thread, &position);
            return true;
        }
        thread->running_us = now_us;
    }
    struct thread_stack stack;
    if (captured)
        conclude(sampler, captured, sample_walk(&sampler->walker, captured->capture, false, &stack),
                 &stack);
    return captured != NULL;
}

/* The kernel announces each stop with SIGCHLD. */
static void nap(struct ptrace_engine *engine, uint64_t microseconds) {
    sigset_t announcement;
    struct timespec longest = timespec_of_us(microseconds);
    sigemptyset(&announcement);
    sigaddset(&announcement, SIGCHLD);
    sigtimedwait(&announcement, NULL, &longest);
    engine->awake_us = monotonic_us();
}

/* Ends early once the sample of `awaited`, which may be NULL, has ended. */
static void serve(struct sampler *sampler, uint64_t until_us,
                  const struct sampled_thread *awaited) {
    struct ptrace_engine *engine = ptrace_of(sampler);
    for (;;) {
        while (serve_one(sampler))
            ;
        uint64_t now_us = monotonic_us();
        if (now_us >= until_us || must_end_tracing(sampler) ||
            (awaited && awaited->step == STEP_NONE))
            return;
        nap(engine, MIN(until_us - now_us, engine->under_way.count ? LONGEST_NAP_US : UINT64_MAX));
    }
}

void serve_until(struct sampler *sampler, uint64_t until_us) {
    ptrace_of(sampler)->awake_us = ptrace_of(sampler)->awake_us ?: monotonic_us();
    serve(sampler, until_us, NULL);
    note_wait(ptrace_of(sampler), until_us);
}

/* Waking from a nap would take several times as long as all else that the thread waits for. */
static void watch_for_stop(struct sampler *sampler, struct sampled_thread *thread,
                           uint64_t until_us) {
    bool is_watched =
        thread->slow_stops < WATCHED_SLOW_STOPS || thread->slow_stops % WATCHED_SLOW_STOPS == 0;
    while (is_watched && thread->step == STEP_STOPPING && monotonic_us() < until_us)
        serve_one(sampler);
    thread->slow_stops = thread->step == STEP_STOPPING ? thread->slow_stops + 1 : 0;
}

void take_sample(struct sampler *sampler, struct sampled_thread *thread) {
    if (sampler->options.mode == SAMPLE_WALL && take_blocked(sampler, thread, true))
        return;
    begin_stop(sampler, thread);
    if (thread->step != STEP_STOPPING)
        return;
    if (!thread->interrupt.is_wary) /* or else it needs our processor to stop */
        watch_for_stop(sampler, thread, monotonic_us() + PROMPT_STOP_US);
    serve(sampler, monotonic_us() + PROMPT_STOP_US, thread);
}

void abandon_samples(struct sampler *sampler, bool keeps_captures) {
    ptrace_of(sampler)->awake_us = 0;
    for (size_t i = ptrace_of(sampler)->under_way.count; i-- > 0;) {
        struct sampled_thread *thread = ptrace_of(sampler)->under_way.items[i];
        thread->did_not_stop |=
            thread->step == STEP_STOPPING &&
            procfs_thread_place(sampler->table.process, thread->id).state == 'D';
        if (keeps_captures && thread->step != STEP_STOPPING && thread_sample_lasts(thread->capture))
            thread->step = STEP_CAPTURED;
        else
            end_sample(sampler, thread);
    }
}
