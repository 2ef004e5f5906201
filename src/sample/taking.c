#include <signal.h>

#include "sample/sampling.h"
#include "target/permission.h"
#include "target/traced_thread.h"

/* A thread that is on a processor stops well within this. One that is not is left to stop later. */
#define PROMPT_STOP_US 150
/* A thread that has been slower that often in a row is watched only once in so many samples. */
#define WATCHED_SLOW_STOPS 4
/* In case the signal that announces a stop is lost. */
#define LONGEST_NAP_US 1000
/* To wake and stop takes a thread less CPU time than this, plus so many of our shortest stop. */
#define LEAST_WORK_NS 50000
#define STOP_COSTS 3
#define FORGET_INTERVAL_US 100000

static void end_sample(struct sampler *sampler, struct sampled_thread *thread) {
    if (thread->capture)
        lone_capture_clear(thread->capture);
    free(thread->capture);
    thread->capture = NULL;
    thread->step = STEP_NONE;
    thread->saw_modules = false;
    thread->stood = 0;
    for (size_t i = 0; i < sampler->under_way.count; i++)
        if (sampler->under_way.items[i] == thread)
            sampler->under_way.items[i] = sampler->under_way.items[--sampler->under_way.count];
}

static void note_refusal(struct sampler *sampler, struct sampled_thread *thread) {
    if (procfs_thread_gone(sampler->roster.process, thread->id))
        thread->is_defunct = true;
    else if (sampler->refusal.code == ERROR_NONE)
        explain_refusal(sampler->roster.process, sampler->target->pid, thread->id,
                        &sampler->refusal);
}

static void begin_stop(struct sampler *sampler, struct sampled_thread *thread) {
    struct sampled_thread **slot = ARRAY_PUSH(&sampler->under_way);
    if (slot) {
        *slot = thread;
        thread->capture = calloc(1, sizeof *thread->capture);
    }
    sampler->is_full |= !thread->capture;
    if (!thread->capture || !traced_thread_seize(sampler->target->pid, thread->id)) {
        note_refusal(sampler, thread);
        end_sample(sampler, thread);
        return;
    }
    if (thread->last_stop.id)
        lone_rehearse(&sampler->walker, &thread->last_stop, thread->java_thread);
    roster_read(&sampler->roster, thread);
    thread->before_stop = thread->schedule;
    thread->step = STEP_STOPPING;
    thread->running_us = monotonic_us();
    traced_thread_interrupt(thread->id);
}

static bool has_frame(const struct thread_stack *stack, bool (*test)(const struct frame *frame)) {
    for (size_t i = 0; i < stack->frame_count; i++)
        if (test(&stack->frames[i]))
            return true;
    return false;
}

static bool is_unknown(const struct frame *frame) {
    return frame->site->kind == FRAME_UNKNOWN;
}

static bool is_java(const struct frame *frame) {
    return frame->site->method != NULL;
}

static bool is_guessed(const struct frame *frame) {
    return frame->guessed;
}

static bool is_whole(const struct thread_stack *stack) {
    return stack->complete && !has_frame(stack, is_unknown);
}

/* It has attached since it was identified, and was walked without its anchor. */
static bool has_become_java(struct sampler *sampler, struct sampled_thread *thread,
                            const struct lone_capture *capture, const struct thread_stack *stack) {
    if (capture->thread.java || !has_frame(stack, is_java))
        return false;
    uint64_t before = thread->java_thread;
    identify_threads(sampler);
    return thread->java_thread != before;
}

static void pay(struct sampler *sampler, struct sampled_thread *thread,
                const struct lone_capture *capture, uint32_t node, bool is_complete) {
    name_thread(sampler, thread, &capture->thread.os);
    if (thread->is_selected)
        ledger_pay(sampler, thread, node, !is_complete);
}

static void stop_again(struct sampler *sampler, struct sampled_thread *thread) {
    end_sample(sampler, thread);
    thread->must_hold = true;
    begin_stop(sampler, thread);
}

/* The thread runs again by now. */
static void conclude(struct sampler *sampler, struct sampled_thread *thread,
                     enum lone_verdict verdict, const struct thread_stack *stack) {
    uint64_t now_us = monotonic_us();
    bool was_held = thread->must_hold;
    struct error ignored;
    thread->must_hold = false;
    if (verdict == LONE_LIBRARY_REPLACED) {
        sampler->wants_modules = true;
    } else if (verdict == LONE_DOUBTFUL ||
               has_become_java(sampler, thread, thread->capture, stack)) {
        if (!was_held)
            return stop_again(sampler, thread);
    } else if (!is_whole(stack) && !thread->saw_modules &&
               (sampler->wants_modules || now_us >= sampler->modules_again_us)) {
        sampler->wants_modules = thread->saw_modules = true;
        thread->step = STEP_AWAITING_MODULES;
        return;
    } else if (verdict == LONE_PUZZLING && !was_held && now_us >= sampler->forget_again_us) {
        sampler->forget_again_us = now_us + FORGET_INTERVAL_US;
        lone_walker_forget(&sampler->walker);
        return stop_again(sampler, thread);
    } else if (stack->complete ||
               sampler->target->operations->check_alive(sampler->target, &ignored)) {
        thread->last_stop = thread->capture->thread.os;
        thread->last_stop_node = record_stack(&sampler->recorder, stack);
        pay(sampler, thread, thread->capture, thread->last_stop_node, stack->complete);
    }
    end_sample(sampler, thread);
}

static void capture(struct sampler *sampler, const struct sampled_thread *thread,
                    const struct target_thread *position, struct lone_capture *capture) {
    lone_capture_clear(capture);
    lone_capture_take(&sampler->walker, capture, position, thread->java_thread, thread->own_id);
}

/* A doubt makes the walker forget what it kept, so a second walk has none. */
static enum lone_verdict walk_still(struct sampler *sampler, const struct lone_capture *capture,
                                    struct thread_stack *stack) {
    enum lone_verdict verdict = lone_walk(&sampler->walker, capture, true, stack);
    return verdict == LONE_DOUBTFUL ? lone_walk(&sampler->walker, capture, true, stack) : verdict;
}

/*
 * A thread that has just been woken counts as running, but stands where it waited, which is not
 * where its CPU time goes. One that was preempted in a system call stands there too, but has
 * work to finish before it stops, or else has not blocked since we last asked.
 */
static bool may_have_been_waiting(struct sampler *sampler, struct sampled_thread *thread,
                                  const struct target_thread *position) {
    struct jvm *jvm = &sampler->debuggee->jvm;
    struct task_status status;
    uint64_t used_ns = thread->schedule.cpu_ns - thread->before_stop.cpu_ns;
    if (sampler->options.mode != SAMPLE_CPU || thread->schedule.runs == thread->before_stop.runs)
        return false;
    if (used_ns > LEAST_WORK_NS + STOP_COSTS * sampler->shortest_stop_us * 1000 ||
        !jvm->arch->is_at_system_call(memory_reader(&jvm->memory), position->registers.pc) ||
        !procfs_status(sampler->roster.process, thread->id, &status))
        return false;
    bool has_waited = status.waits != thread->waits;
    thread->waits = status.waits;
    return has_waited;
}

static void release(struct sampler *sampler, struct sampled_thread *thread) {
    struct profile_summary *summary = &sampler->profile.summary;
    traced_thread_detach(thread->id);
    uint64_t stopped_us = monotonic_us() - thread->running_us;
    sampler->shortest_stop_us =
        summary->stops++ ? MIN(sampler->shortest_stop_us, stopped_us) : stopped_us;
    summary->stopped_us += stopped_us;
    summary->longest_stop_us = MAX(summary->longest_stop_us, stopped_us);
    thread->step = STEP_CAPTURED;
    thread->did_not_stop = false;
    thread->waits++;
}

static void serve_stop(struct sampler *sampler, struct sampled_thread *thread,
                       struct target_thread *position) {
    if (sampler->options.mode == SAMPLE_CPU)
        roster_read(&sampler->roster, thread);
    traced_threads_read_optional(sampler->target, position, 1);
    capture(sampler, thread, position, thread->capture);
    struct thread_stack stack;
    bool holds = thread->must_hold || !lone_capture_lasts(thread->capture);
    enum lone_verdict verdict = holds ? walk_still(sampler, thread->capture, &stack) : LONE_SOUND;
    release(sampler, thread);
    if (may_have_been_waiting(sampler, thread, position))
        end_sample(sampler, thread);
    else if (holds)
        conclude(sampler, thread, verdict, &stack);
}

/* Stopped threads come first, as they are waiting for us. False if there was nothing to do. */
static bool serve_one(struct sampler *sampler) {
    struct sampled_thread *captured = NULL;
    for (size_t i = 0; i < sampler->under_way.count; i++) {
        struct sampled_thread *thread = sampler->under_way.items[i];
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
        conclude(sampler, captured, lone_walk(&sampler->walker, captured->capture, false, &stack),
                 &stack);
    return captured != NULL;
}

/* The kernel announces each stop with SIGCHLD. */
static void nap(uint64_t microseconds) {
    sigset_t announcement;
    sigemptyset(&announcement);
    sigaddset(&announcement, SIGCHLD);
    sigtimedwait(&announcement, NULL,
                 &(struct timespec){(time_t)(microseconds / 1000000),
                                    (long)(microseconds % 1000000 * 1000)});
}

/* Ends early once the sample of `awaited`, which may be NULL, has ended. */
static void serve(struct sampler *sampler, uint64_t until_us,
                  const struct sampled_thread *awaited) {
    for (;;) {
        while (serve_one(sampler))
            ;
        uint64_t now_us = monotonic_us();
        if (now_us >= until_us || sampler->wants_modules || (awaited && awaited->step == STEP_NONE))
            return;
        nap(MIN(until_us - now_us, sampler->under_way.count ? LONGEST_NAP_US : UINT64_MAX));
    }
}

void serve_until(struct sampler *sampler, uint64_t until_us) {
    serve(sampler, until_us, NULL);
}

/*
 * /proc gives the pc and sp of a blocked thread, which are often enough. If it has gone back to the
 * wait that our last stop broke off, the other registers of that stop serve to confirm its stack.
 */
static bool take_without_stop(struct sampler *sampler, struct sampled_thread *thread) {
    struct blocked_call call;
    roster_read(&sampler->roster, thread);
    if (!procfs_blocked_call(sampler->roster.process, thread->id, &call))
        return false;
    bool is_back = is_at_blocked_call(sampler->target->arch, &thread->last_stop.registers, &call);
    struct target_thread position =
        is_back ? thread->last_stop : (struct target_thread){.id = thread->id};
    if (!is_back)
        target_set_position(sampler->target, &position, call.pc, call.sp);
    if (!is_back && call.number < 0 && !thread->did_not_stop)
        return false;

    __attribute__((cleanup(lone_capture_clear))) struct lone_capture still = {0};
    struct thread_stack stack;
    capture(sampler, thread, &position, &still);
    enum lone_verdict verdict = walk_still(sampler, &still, &stack);
    bool is_plain = is_whole(&stack) && !has_frame(&stack, is_guessed);
    if ((verdict != LONE_SOUND && verdict != LONE_PUZZLING) ||
        !(is_back || is_plain || thread->did_not_stop) || roster_read(&sampler->roster, thread))
        return false;
    uint32_t node = record_stack(&sampler->recorder, &stack);
    if ((is_back && node != thread->last_stop_node && !thread->did_not_stop) ||
        has_become_java(sampler, thread, &still, &stack))
        return false;
    pay(sampler, thread, &still, node, stack.complete);
    return thread->is_at_rest = true;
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
    bool is_done = sampler->options.mode == SAMPLE_WALL
                       ? take_without_stop(sampler, thread)
                       : (thread->is_at_rest =
                              procfs_thread_state(sampler->roster.process, thread->id) != 'R');
    if (!is_done)
        begin_stop(sampler, thread);
    watch_for_stop(sampler, thread, monotonic_us() + PROMPT_STOP_US);
    serve(sampler, monotonic_us() + PROMPT_STOP_US, thread);
}

void abandon_samples(struct sampler *sampler, bool keeps_captures) {
    for (size_t i = sampler->under_way.count; i-- > 0;) {
        struct sampled_thread *thread = sampler->under_way.items[i];
        thread->did_not_stop |= thread->step == STEP_STOPPING &&
                                procfs_thread_state(sampler->roster.process, thread->id) == 'D';
        if (keeps_captures && thread->step != STEP_STOPPING && lone_capture_lasts(thread->capture))
            thread->step = STEP_CAPTURED;
        else
            end_sample(sampler, thread);
    }
}
