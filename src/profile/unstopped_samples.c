#include "profile/sampling.h"
#include "session/unstopped.h"
#include "target/process/peek.h"
#include "target/process/process.h"
#include "target/process/system_calls.h"

#define NOTHING ((struct recorded){NOT_IN_PROFILE, false})

bool has_frame(const struct thread_stack *stack, bool (*test)(const struct frame *frame)) {
    for (size_t i = 0; i < stack->frame_count; i++)
        if (test(&stack->frames[i]))
            return true;
    return false;
}

static bool is_unknown(const struct frame *frame) {
    return frame->site->kind == FRAME_UNKNOWN;
}

static bool is_guessed(const struct frame *frame) {
    return frame->guessed;
}

bool is_whole(const struct thread_stack *stack) {
    return stack->complete && !has_frame(stack, is_unknown);
}

bool walk_dated(struct sampler *sampler, const struct thread_sample *capture, uint64_t time_ns,
                struct thread_stack *stack) {
    enum walk_verdict verdict = sample_walk_twice(&sampler->walker, capture, false, stack);
    sampler->wants_modules |= verdict == WALK_LIBRARY_REPLACED;
    sampler->has_replaced_library |= verdict == WALK_LIBRARY_REPLACED;
    uint64_t reads = sampler->history.reads;
    bool was_there = code_was_there(&sampler->history, stack, time_ns);
    /* What it read may be dead already, and then lasts no longer than until the next class. */
    if (!has_been_quiet_since(&sampler->history, time_ns) && sampler->history.reads != reads)
        decoded_drop_methods(sampler->walker.kept.decoded);
    return was_there && (verdict == WALK_VALID || verdict == WALK_INCOMPLETE);
}

static void take_capture(struct sampler *sampler, const struct sampled_thread *thread,
                         const struct target_thread *position, struct thread_sample *capture) {
    thread_sample_take(&sampler->walker, capture, position, thread->java_thread, thread->own_id);
}

static bool has_turn_for_modules(struct sampler *sampler) {
    return sampler->wants_modules |= monotonic_us() >= sampler->modules_again_us;
}

/*
 * /proc gives the pc and sp of a blocked thread, which are nearly always enough. If it has gone
 * back to the wait that our last stop broke off, the other registers of that stop confirm its
 * stack.
 */
bool take_blocked(struct sampler *sampler, struct sampled_thread *thread, bool can_stop) {
    int process = sampler->table.process;
    struct blocked_call call;
    thread_table_read(&sampler->table, thread);
    if (!procfs_blocked_call(process, thread->id, &call))
        return false;
    bool is_back = is_at_blocked_call(sampler->target->arch, &thread->last_stop.registers, &call);
    struct target_thread position =
        is_back ? thread->last_stop : (struct target_thread){.id = thread->id};
    if (!is_back)
        target_set_position(sampler->target, &position, call.pc, call.sp);
    can_stop = can_stop && !thread->did_not_stop && call_restarts(process, thread->id, &call);
    if (!is_back && call.number == NOT_IN_A_CALL && can_stop)
        return false;

    __attribute__((cleanup(thread_sample_clear))) struct thread_sample still = {0};
    struct thread_stack stack;
    take_capture(sampler, thread, &position, &still);
    enum walk_verdict verdict = sample_walk_twice(&sampler->walker, &still, true, &stack);
    sampler->wants_modules |= verdict == WALK_LIBRARY_REPLACED;
    bool is_plain = is_whole(&stack) && !has_frame(&stack, is_guessed);
    if ((verdict != WALK_VALID && verdict != WALK_INCOMPLETE) ||
        (can_stop && !is_back && !is_plain) || thread_table_read(&sampler->table, thread))
        return false;
    struct recorded recorded = record_stack(&sampler->recorder, &stack);
    if ((can_stop && is_back && recorded.node != thread->last_stop_node) ||
        has_become_java(sampler, thread, &still, &stack))
        return false;
    name_thread(sampler, thread, &still.thread.os);
    if (thread->is_selected)
        account_pay(sampler, thread, recorded,
                    1 + (monotonic_us() - thread->ran_us) * 1000 / interval_ns(sampler));
    /* It gets one more look if it may be in a library that is new. */
    thread->saw_modules =
        !is_whole(&stack) && !thread->saw_modules && has_turn_for_modules(sampler);
    thread->is_at_rest = !thread->saw_modules;
    return true;
}

/* A running thread, seen twice: by its anchor, and a moment later by a perf event. */
struct look {
    struct thread_sample capture;
    uint64_t time_ns;
    bool stood_still;
    bool could_peek, has_run;
    struct peek peek;
};

static void look_end(struct look *look) {
    thread_sample_clear(&look->capture);
    free(look->peek.sample.stack.buffer);
}

static void look_at(struct sampler *sampler, struct sampled_thread *thread, struct look *look) {
    struct target_thread position = {.id = thread->id, .left_running = true};
    code_history_advance(&sampler->history);
    look->time_ns = monotonic_ns();
    take_capture(sampler, thread, &position, &look->capture);
    look->stood_still = java_frames_stood_still(&sampler->walker.kept, &look->capture.thread);
    look->could_peek = peek_begin(&look->peek, sampler->target, thread->id);
    look->has_run =
        peek_await(&look->peek, sampler->target, thread->id, monotonic_us() + PROMPT_PEEK_US) ||
        look->peek.was_in_kernel;
    peek_end(&look->peek);
}

/* The sample counts only if the thread was still in the same call, or has no anchor to go by. */
static struct recorded record_look(struct sampler *sampler, struct sampled_thread *thread,
                                   struct look *look, bool uses_sample, const char *top) {
    const struct view *view = &sampler->walker.kept;
    struct thread_sample *seen = &look->capture;
    const struct perf_record *sample = &look->peek.sample;
    uses_sample = uses_sample && sample->stack.buffer &&
                  (!look->stood_still || shows_same_calls(view, &seen->thread, &sample->stack));
    if (uses_sample)
        adopt_sample(view, &seen->thread, look->stood_still, sample, &seen->arena);
    else if (!look->stood_still && seen->thread.java &&
             (seen->java.last_java_sp || seen->java.vm_state != VM_IN_NATIVE))
        return NOTHING; /* it has moved on */
    struct thread_stack stack = {0};
    if ((uses_sample || look->stood_still) && !walk_dated(sampler, seen, look->time_ns, &stack))
        return NOTHING;
    if (uses_sample && !is_whole(&stack) && !thread->saw_modules && has_turn_for_modules(sampler)) {
        thread->saw_modules = true;
        return NOTHING;
    }
    thread->saw_modules &= !is_whole(&stack);
    name_thread(sampler, thread, uses_sample ? &seen->thread.os : NULL);
    if (!thread->is_selected)
        return NOTHING;
    return uses_sample ? record_stack(&sampler->recorder, &stack)
                       : record_below(&sampler->recorder, &stack, top);
}

struct recorded record_in_native(struct sampler *sampler, struct sampled_thread *thread) {
    __attribute__((cleanup(look_end))) struct look look = {0};
    look_at(sampler, thread, &look);
    if (look.could_peek && !look.has_run && sampler->options.mode == SAMPLE_CPU &&
        procfs_thread_place(sampler->table.process, thread->id).state == 'R')
        return NOTHING; /* it waits for a processor */
    bool has_perf = !process_perf_access(sampler->target)->error;
    if (!look.stood_still && !look.has_run &&
        (has_perf || procfs_thread_gone(sampler->table.process, thread->id)))
        return NOTHING;
    if (!has_perf)
        warnings_add(&sampler->debuggee->warnings,
                     "running native code is shown as " NATIVE_MARK ", without its own frames: a "
                     "stop could cut its system calls short, and perf events cannot be used");
    bool was_in_kernel = look.peek.was_in_kernel && look.stood_still;
    return record_look(sampler, thread, &look, !was_in_kernel,
                       was_in_kernel ? KERNEL_MARK : NATIVE_MARK);
}

/* With no anchor, as in a page fault, the sample at its return from the kernel is the nearest. */
struct recorded record_in_kernel(struct sampler *sampler, struct sampled_thread *thread) {
    struct thread_place before = procfs_thread_place(sampler->table.process, thread->id);
    if (before.state != 'R')
        return NOTHING;
    __attribute__((cleanup(look_end))) struct look look = {0};
    look_at(sampler, thread, &look);
    if (!look.peek.was_in_kernel || !(look.stood_still || look.peek.sample.stack.buffer))
        return NOTHING;
    /* A late timer looks the same, and Java code makes no system call without an anchor. */
    if (!look.stood_still && look.capture.thread.java &&
        procfs_thread_place(sampler->table.process, thread->id).page_faults == before.page_faults)
        return NOTHING;
    return record_look(sampler, thread, &look, !look.stood_still, KERNEL_MARK);
}
