#include "target/process/loose_threads.h"

#include "target/process/permission.h"
#include "target/process/process.h"
#include "target/process/system_calls.h"
#include "target/process/traced_thread.h"

#define RIVAL_WAIT_US 300000
#define RIVAL_WAIT_IN_PAUSE_US 100000
/* For threads that are found after another has used up the timeout. */
#define LEAST_WAIT_MS 100
/* For a Java thread to come back from native code, in a brief stop and in a hold. */
#define BRIEF_PATIENCE_US 400
#define HOLD_PATIENCE_US 3000
/* Past this, we move to a thread's processor only if it has been seen to make calls. */
#define MOST_MOVING_US 2000

bool add_loose(struct stopper *stopper, loose_threads *threads, struct loose_thread thread) {
    return ARRAY_APPEND(threads, &thread, 1) || error_no_memory(&stopper->error);
}

/* A sampler traces a thread for moments only. */
static bool seize(const struct stopper *stopper, struct interrupt *interrupt) {
    const struct interrupter *interrupter = &stopper->interrupter;
    uint64_t give_up_us = 0;
    while (!interrupt->is_seized && !traced_thread_seize(interrupter->target->pid, interrupt->id)) {
        give_up_us =
            give_up_us
                ?: monotonic_us() + (stopper->began_us ? RIVAL_WAIT_IN_PAUSE_US : RIVAL_WAIT_US);
        if (monotonic_us() > give_up_us || procfs_thread_gone(interrupter->process, interrupt->id))
            return false;
        usleep(NAP_US);
    }
    return interrupt->is_seized = true;
}

static bool has_exited(struct stopper *stopper, int id) {
    int pid = stopper->interrupter.target->pid;
    if (!procfs_thread_gone(stopper->interrupter.process, id))
        return false;
    stopper->main_thread_exited |= id == pid;
    stopper->thread_vanished |= tgkill(pid, id, 0) != 0;
    return true;
}

/* It stays open until the release, which keeps both opening and closing out of the pause. */
static int keep_call_file(struct stopper *stopper, int id) {
    int file = procfs_open_call(stopper->interrupter.process, id);
    if (file >= 0 && file < stopper->sleepers->descriptor_limit &&
        ARRAY_APPEND(&stopper->call_files, &file, 1))
        return file;
    close_variable(&file);
    return -1;
}

/* What became of a thread in one look. */
enum outcome { STILL_PENDING, HANDLED, FAILED };

static enum outcome refused(struct stopper *stopper, int id) {
    const struct interrupter *interrupter = &stopper->interrupter;
    return has_exited(stopper, id) || explain_refusal(interrupter->process,
                                                      interrupter->target->pid, id, &stopper->error)
               ? HANDLED
               : FAILED;
}

static enum outcome expect_stop(struct stopper *stopper, int id, bool was_stopped) {
    struct target_thread thread = {.id = id, .was_stopped = was_stopped};
    return ARRAY_APPEND(&stopper->interrupter.target->threads, &thread, 1) ||
                   error_no_memory(&stopper->error)
               ? HANDLED
               : FAILED;
}

static enum outcome spare(struct stopper *stopper, struct loose_thread *thread, bool is_running) {
    thread->is_running = is_running;
    thread->interrupt.has_been_in_call = true;
    return add_loose(stopper, &stopper->spared, *thread) ? HANDLED : FAILED;
}

/* One that a signal has stopped has left its call already, and seizing it is enough. */
static enum outcome spare_blocked(struct stopper *stopper, struct loose_thread *thread) {
    int process = stopper->interrupter.process, id = thread->interrupt.id;
    char state = procfs_thread_place(process, id).state;
    if (state == 't' && !thread->interrupt.is_seized) /* it runs on once its tracer has gone */
        return seize(stopper, &thread->interrupt) ? STILL_PENDING : refused(stopper, id);
    if (state == 'T' || state == 't')
        return seize(stopper, &thread->interrupt) ? expect_stop(stopper, id, true)
                                                  : refused(stopper, id);
    if (has_exited(stopper, id))
        return HANDLED;
    return sleepers_add_in_call(stopper->sleepers, id) ? spare(stopper, thread, false)
                                                       : STILL_PENDING;
}

/* Does all that it can before the pause begins: seizing does not stop a thread. */
static enum outcome prepare(struct stopper *stopper, struct loose_thread *thread) {
    struct interrupter *interrupter = &stopper->interrupter;
    struct interrupt *interrupt = &thread->interrupt;
    struct blocked_call call;
    if (thread->is_interrupted)
        return expect_stop(stopper, interrupt->id, false);
    if (interrupt->call_file < 0)
        interrupt->call_file = keep_call_file(stopper, interrupt->id);
    thread->is_running = interrupt->call_file < 0
                             ? !procfs_blocked_call(interrupter->process, interrupt->id, &call)
                             : !procfs_read_call(interrupt->call_file, &call);
    if (thread->is_running) {
        if (has_exited(stopper, interrupt->id))
            return HANDLED;
        interrupt->processor = procfs_thread_place(interrupter->process, interrupt->id).processor;
        if (may_be_in_call(interrupter, interrupt) && !stopper->began_us)
            process_perf_access(interrupter->target); /* for its registers; this is slow at first */
        return STILL_PENDING;
    }
    /* On AArch64, a thread that a signal has stopped no longer shows the call that it has left. */
    if (!call_restarts(interrupter->process, interrupt->id, &call) ||
        (call.number == NOT_IN_A_CALL &&
         procfs_thread_place(interrupter->process, interrupt->id).state == 'T'))
        return spare_blocked(stopper, thread);
    return interrupt->id == interrupter->target->pid || seize(stopper, interrupt)
               ? STILL_PENDING
               : refused(stopper, interrupt->id);
}

/*
 * The kernel gives a signal for the process to its main thread if it can, and else to any that is
 * not stopped (complete_signal in kernel/signal.c), which would cut that one's call short.
 */
static bool can_take_signals(struct stopper *stopper, struct loose_thread *thread) {
    struct interrupt *interrupt = &thread->interrupt;
    return interrupt->id == stopper->interrupter.target->pid && !thread->is_running &&
           may_be_in_call(&stopper->interrupter, interrupt) &&
           interrupt->code.owner == CODE_FOREIGN;
}

static enum interrupt_result attempt(struct stopper *stopper, struct loose_thread *thread,
                                     bool is_last) {
    struct interrupter *interrupter = &stopper->interrupter;
    enum interrupt_result result = ON_OTHER_PROCESSOR;
    if (thread->interrupt.has_been_in_call || stopper->moving_us < MOST_MOVING_US) {
        uint64_t began_us = monotonic_us();
        int processor = sched_getcpu();
        result = interrupt_warily(interrupter, &thread->interrupt);
        stopper->moving_us += processor == sched_getcpu() ? 0 : monotonic_us() - began_us;
    }
    if (result == ON_OTHER_PROCESSOR && (is_last || !thread->interrupt.has_been_in_call)) {
        thread->interrupt.is_wary = false;
        result = interrupt_if_harmless(interrupter, &thread->interrupt);
    }
    return result;
}

static enum outcome interrupt(struct stopper *stopper, struct loose_thread *thread, bool is_last,
                              bool are_others_pending) {
    int id = thread->interrupt.id;
    bool may_be_needed =
        (are_others_pending || stopper->spared.count) && can_take_signals(stopper, thread);
    if (may_be_needed && !stopper->spared.count)
        return STILL_PENDING;
    enum interrupt_result result = may_be_needed ? LEFT_BLOCKED : attempt(stopper, thread, is_last);
    if (result == INTERRUPTED)
        return expect_stop(stopper, id, false);
    if (result == NOT_SEIZED)
        return seize(stopper, &thread->interrupt) ? STILL_PENDING : refused(stopper, id);
    enum outcome outcome = result == LEFT_BLOCKED ? spare_blocked(stopper, thread) : STILL_PENDING;
    if (outcome != STILL_PENDING || !is_last)
        return outcome;
    return has_exited(stopper, id) ? HANDLED : spare(stopper, thread, true);
}

enum pass { PREPARING, INTERRUPTING, INTERRUPTING_LAST };

static bool pass_over_pending(struct stopper *stopper, enum pass pass) {
    size_t kept = 0;
    for (size_t i = 0; i < stopper->pending.count; i++) {
        struct loose_thread *thread = &stopper->pending.items[i];
        enum outcome outcome =
            pass == PREPARING ? prepare(stopper, thread)
                              : interrupt(stopper, thread, pass == INTERRUPTING_LAST, kept > 0);
        if (outcome == FAILED)
            return false;
        if (outcome == STILL_PENDING)
            stopper->pending.items[kept++] = *thread;
    }
    stopper->pending.count = kept;
    return true;
}

/* Those that run come first, processor by processor, and the main thread last. */
static int compare_turns(const void *left, const void *right, void *pid) {
    const struct loose_thread *a = left, *b = right;
    return (a->interrupt.id == *(int *)pid) - (b->interrupt.id == *(int *)pid)
               ?: b->is_running - a->is_running
                      ?: a->interrupt.processor - b->interrupt.processor
                             ?: a->interrupt.id - b->interrupt.id;
}

bool interrupt_pending(struct stopper *stopper) {
    struct interrupter *interrupter = &stopper->interrupter;
    if (!pass_over_pending(stopper, PREPARING))
        return false;
    size_t left = stopper->pending.count;
    const struct loose_thread *first = stopper->pending.items;
    if (left)
        qsort_r(stopper->pending.items, left, sizeof *first, compare_turns,
                &interrupter->target->pid);
    if (left && first->is_running && first->interrupt.code.owner == CODE_OF_BOTH)
        interrupter_move_to(interrupter, &first->interrupt);

    uint64_t now_us = monotonic_us(), timeout_ms = stopper->options.timeout_ms;
    uint64_t give_up_us =
        now_us + (stopper->options.filter.decide ? BRIEF_PATIENCE_US : HOLD_PATIENCE_US);
    stopper->began_us = stopper->began_us ?: now_us;
    stopper->deadline_us =
        MAX(stopper->began_us + 1000 * timeout_ms, now_us + 1000 * MIN(timeout_ms, LEAST_WAIT_MS));
    bool succeeded = pass_over_pending(stopper, INTERRUPTING);
    while (succeeded && stopper->pending.count) {
        usleep(SHORT_NAP_US);
        succeeded = pass_over_pending(stopper, monotonic_us() < give_up_us ? INTERRUPTING
                                                                           : INTERRUPTING_LAST);
    }
    interrupter_move_back(interrupter);
    sleepers_sort(stopper->sleepers);
    if (stopper->spared.count)
        qsort(stopper->spared.items, stopper->spared.count, sizeof *first, compare_thread_ids);
    return succeeded;
}

bool stopper_catch_returning(struct stopper *stopper) {
    struct interrupter *interrupter = &stopper->interrupter;
    size_t count = stopper->spared.count;
    AUTO_FREE struct span *spans = calloc(count + 1, sizeof *spans);
    AUTO_FREE uint32_t *states = calloc(count + 1, sizeof *states);
    if (!spans || !states)
        return true;
    for (size_t i = 0; i < count; i++) {
        struct interrupt *interrupt = &stopper->spared.items[i].interrupt;
        if (interrupt->code.owner == CODE_UNIDENTIFIED)
            may_be_in_call(interrupter, interrupt);
        uint64_t address = interrupt->code.state_address;
        spans[i] = (struct span){address, &states[i], address ? sizeof *states : 0, 0};
    }
    PROCESS_OPERATIONS.read(interrupter->target, spans, count);
    bool has_any = false;
    for (size_t i = 0; i < count; i++) {
        struct loose_thread *thread = &stopper->spared.items[i];
        if (thread->is_interrupted || can_take_signals(stopper, thread))
            continue;
        has_any = true;
        /* A foreign thread has no state to watch, but it may attach. */
        if (!spans[i].done || states[i] != interrupter->tracker.foreign_state)
            thread->is_interrupted =
                interrupt_warily(interrupter, &thread->interrupt) == INTERRUPTED;
    }
    interrupter_move_back(interrupter);
    return has_any;
}
