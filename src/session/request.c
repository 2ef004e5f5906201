/* Runs each request as: prepare, stop, capture, resume, decode, and check that nothing moved. */
#include "session/request.h"

#include "base/log.h"
#include "base/thread_control.h"
#include "session/nudge.h"
#include "session/sleep_filter.h"
#include "session/thread_list.h"
#include "session/unstopped.h"

#define MAX_STOPS 3
/* In one stop. For the last, every thread is stopped that can be. */
#define MAX_CAPTURES 3
/* A request that follows the opening so closely has no need to read the mappings again. */
#define FRESH_MAPPINGS_US 50000

bool update_modules(struct debuggee *debuggee, struct error *error) {
    struct target *target = debuggee->target;
    bool is_fresh = monotonic_us() - debuggee->opened_us < FRESH_MAPPINGS_US;
    debuggee->opened_us = 0;
    if (is_fresh && !debuggee->stop.holds)
        return true;
    if (!target->operations->update_mappings(target, error))
        return false;
    if (!modules_update(&debuggee->modules))
        return error_no_memory(error);
    if (target->can.run &&
        modules_at(&debuggee->modules, debuggee->jvm.libjvm->range.begin) != debuggee->jvm.libjvm)
        return error_set(error, ERROR_NO_TARGET, "the JVM in process %d has exited", target->pid);
    return true;
}

bool check_not_cancelled(const struct debuggee *debuggee, struct error *error) {
    return !stop_is_cancelled(&debuggee->stop.options) ||
           error_set(error, ERROR_CANCELLED, "cancelled");
}

struct view *next_view(struct debuggee *debuggee, bool keeps_results) {
    view_close(&debuggee->view);
    if (!keeps_results)
        arena_clear(&debuggee->results);
    view_open(&debuggee->view, &debuggee->jvm, &debuggee->results);
    return &debuggee->view;
}

static bool has_left_any_alone(const struct target *target) {
    for (size_t i = 0; target->can.run && i < target->threads.count; i++)
        if (is_left_alone(&target->threads.items[i]))
            return true;
    return false;
}

static bool capture_instant(struct debuggee *debuggee, bool is_stopped, bool copy_stacks,
                            struct sleep_filter filter, struct error *error) {
    struct target *target = debuggee->target;
    struct capture *capture = &debuggee->capture;
    for (unsigned captures = 1;; captures++) {
        if ((!is_stopped || has_left_any_alone(target)) &&
            !stop_threads(&debuggee->stop, filter, error))
            return false;
        if (!capture_take(capture, &debuggee->view, copy_stacks))
            return error_no_memory(error);
        bool must_stay_still = filter.decide && copy_stacks && !capture->has_copies;
        bool is_one_instant = true;
        if (!must_stay_still && has_left_any_alone(target)) {
            target->operations->sleeper_woke(target);
            is_one_instant =
                capture_unstopped(capture, &debuggee->view, debuggee->stop.options.timeout_ms);
        }
        if (!must_stay_still && (is_one_instant || captures >= MAX_CAPTURES))
            break;
        log_debug("request: capturing again, as %s",
                  must_stay_still ? "the stacks are too large to copy"
                                  : "a thread that was not stopped has moved");
        if (must_stay_still || captures + 1 == MAX_CAPTURES)
            filter = (struct sleep_filter){0};
    }
    capture_note_nmethods(capture, &debuggee->view);
    return true;
}

bool capture_held(struct debuggee *debuggee, bool is_stopped, struct error *error) {
    next_view(debuggee, false)->is_still = true;
    return capture_instant(debuggee, is_stopped, false, (struct sleep_filter){0}, error);
}

/* Leaves the target stopped, with a capture of one instant. */
static bool take_capture(struct debuggee *debuggee, bool copy_stacks, bool may_leave_asleep,
                         struct error *error) {
    struct capture *capture = &debuggee->capture;
    struct sleep_filter filter = {0};
    if (debuggee_runs(debuggee)) {
        debuggee->view.memory.pins = true;
        capture_prepare(capture, &debuggee->view, copy_stacks);
        running_code_learn(&debuggee->stop.running_code, &debuggee->view, &capture->java);
        if (may_leave_asleep)
            filter = sleep_filter_for(&debuggee->view, capture);
    }
    return capture_instant(debuggee, debuggee->stop.holds > 0, copy_stacks, filter, error);
}

static bool attempt(struct debuggee *debuggee, const struct decoder *decoder, bool is_retry,
                    bool *worth_retrying, struct error *error) {
    struct view *view = next_view(debuggee, is_retry && decoder->amends);
    struct capture *capture = &debuggee->capture;
    capture->reads_waits = decoder->needs_locks;
    bool decode_held = is_retry || decoder->holds || !debuggee_runs(debuggee) ||
                       (decoder->needs_stacks && !heap_counts_collections(view));
    bool copy_stacks = decoder->needs_stacks && !decode_held;
    if (decode_held && !debuggee->stop.holds)
        open_files_before_hold(&debuggee->modules);
    /* On a busy machine, the pause would mostly be our own wait for a processor. */
    struct scheduling usual = prefer_prompt_wakeups();
    bool is_captured =
        take_capture(debuggee, copy_stacks, !decode_held && !decoder->needs_all_registers, error) &&
        (!decode_held || !decoder->needs_stacks || !debuggee_runs(debuggee) ||
         nudge_threads(debuggee, !decoder->knows_objects, error));
    decode_held |= copy_stacks && !capture->has_copies;
    view->memory.pins = false;
    view->decoded->has_modules = decoder->needs_modules;
    if (!decode_held)
        stop_end(&debuggee->stop);
    restore_scheduling(&usual);
    if (!is_captured)
        return false;
    *worth_retrying = decoder->needs_locks && capture->heap.collecting && !decode_held;
    if (*worth_retrying && capture->all_stopped) {
        log_debug("request: the stop fell within a collection");
        return true;
    }
    view->is_still = decode_held;
    struct thread_stack *threads = describe_threads(capture, view);
    if (!threads)
        return error_no_memory(error);
    if (!decoder->decode(debuggee, threads, decoder->context, worth_retrying, error))
        return false;
    /* Only a doubt is worth waiting again for a thread that does not stop. */
    *worth_retrying &= capture->all_stopped;
    bool is_valid = decode_held || (decoder->needs_stacks ? capture_still_valid(capture, view)
                                                          : code_cache_unchanged(view));
    log_debug("request: decoded %s; %s", decode_held ? "in place" : "from copies",
              !is_valid         ? "a collection or new code has come between"
              : *worth_retrying ? "another stop may do better"
                                : "the result stands");
    *worth_retrying |= !is_valid;
    return true;
}

bool run_request(struct debuggee *debuggee, const struct decoder *decoder, struct error *error) {
    struct target *target = debuggee->target;
    bool is_still = !debuggee_runs(debuggee);
    /* Being suspended in the middle of a stop would suspend the target too. */
    sigset_t suspending = suspending_signals(), previous;
    pthread_sigmask(SIG_BLOCK, &suspending, &previous);

    debuggee->stop.pause_us = 0;
    bool succeeded = true, again = true;
    for (unsigned stops = 0; succeeded && again && stops < (is_still ? 1 : MAX_STOPS); stops++) {
        again = false;
        succeeded =
            update_modules(debuggee, error) && attempt(debuggee, decoder, stops > 0, &again, error);
        stop_end(&debuggee->stop);
    }
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    if (succeeded && debuggee->capture.java.damaged)
        warnings_add(&debuggee->warnings, "the JVM's list of threads cannot be read in full: some "
                                          "Java threads may be shown as native ones");
    /* If it died meanwhile, reads have failed for that reason alone. */
    return (!again || target->operations->check_alive(target, error)) && succeeded;
}
