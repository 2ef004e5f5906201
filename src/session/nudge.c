#include "session/nudge.h"

#include "base/log.h"
#include "hotspot/threads/virtual_threads.h"

#define COLLECTION_WAIT_US 200000
#define LEAST_TIME_TO_COLLECT_US 150000
#define POLL_US 50
#define MAX_NUDGES 12

/* Java threads would wait for the collection anyway, so they stay stopped while it finishes. */
static bool outwait_collection(struct debuggee *debuggee, uint64_t give_up_us,
                               struct error *error) {
    struct target *target = debuggee->target;
    struct capture *capture = &debuggee->capture;
    while (capture->heap.collecting && capture->all_stopped && monotonic_us() < give_up_us) {
        log_debug("stop: letting the collection finish");
        for (size_t i = 0; i < target->threads.count; i++)
            target->threads.items[i].may_run = !capture->threads.items[i].java;
        if (!target->operations->let_run(target, error))
            return false;
        for (struct heap_activity now; heap_activity_now(&debuggee->view, &now) && now.collecting &&
                                       monotonic_us() < give_up_us;)
            usleep(POLL_US);
        if (!capture_held(debuggee, false, error))
            return false;
    }
    return true;
}

/* Those that are moving frames to or from the heap. False if there is none. */
static bool mark_busy_carriers(struct debuggee *debuggee) {
    bool has_any = false;
    AUTO_VIEW struct view view;
    AUTO_WALKER struct walker walker = {.view = &view};
    view_open(&view, &debuggee->jvm, NULL);
    view.is_still = true;
    view.is_collecting = debuggee->view.is_collecting;
    for (size_t i = 0; i < debuggee->target->threads.count; i++) {
        const struct captured_thread *thread = &debuggee->capture.threads.items[i];
        struct thread_stack stack = {0};
        has_any |= debuggee->target->threads.items[i].may_run =
            thread->java && thread->java->frozen && thread->java->vm_state != VM_IN_NATIVE &&
            walker_walk(&walker, thread, &stack);
    }
    return has_any;
}

/* A carrier that is blocked has asked for room in the heap. The collection needs the VM's own
 * threads, and the Java threads that have yet to reach its safepoint. */
static void mark_awaited_threads(struct debuggee *debuggee) {
    struct target *target = debuggee->target;
    const struct captured_thread *captured = debuggee->capture.threads.items;
    bool is_any_blocked = false;
    for (size_t i = 0; i < target->threads.count; i++)
        is_any_blocked |=
            target->threads.items[i].may_run && captured[i].java->vm_state == VM_BLOCKED;
    for (size_t i = 0; is_any_blocked && i < target->threads.count; i++) {
        const struct java_thread *java = captured[i].java;
        target->threads.items[i].may_run |=
            !java || java->frozen ||
            !(java->vm_state == VM_BLOCKED || java->vm_state == VM_IN_NATIVE);
    }
}

bool nudge_threads(struct debuggee *debuggee, bool may_begin_collection, struct error *error) {
    struct target *target = debuggee->target;
    struct capture *capture = &debuggee->capture;
    uint64_t give_up_us = monotonic_us() + COLLECTION_WAIT_US;
    if (!jvm_has_virtual_threads(&debuggee->view))
        return !capture->reads_waits || outwait_collection(debuggee, give_up_us, error);
    for (unsigned nudges = 0; outwait_collection(debuggee, give_up_us, error); nudges++) {
        if (nudges == MAX_NUDGES || !capture->all_stopped || !mark_busy_carriers(debuggee))
            return true;
        log_debug("stop: letting the carriers that freeze or thaw frames move on");
        if (may_begin_collection && monotonic_us() + LEAST_TIME_TO_COLLECT_US < give_up_us)
            mark_awaited_threads(debuggee);
        if (!target->operations->let_run(target, error))
            return false;
        usleep(POLL_US);
        if (!capture_held(debuggee, false, error))
            return false;
    }
    return false;
}
