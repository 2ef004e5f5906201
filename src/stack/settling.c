#include "stack/settling.h"

#include "hotspot/virtual_threads.h"

#define COLLECTION_WAIT_US 200000
#define POLL_US 50
#define MAX_NUDGES 12

static bool stop_again(struct debuggee *debuggee, struct error *error) {
    sites_refresh(&debuggee->walker.sites);
    return stop_threads(debuggee, (struct sleep_judge){0}, error) &&
           (snapshot_take(&debuggee->snapshot, &debuggee->jvm, false) || error_no_memory(error));
}

/* Java threads would wait for the collection anyway, so they stay stopped while it finishes. */
static bool outwait_collection(struct debuggee *debuggee, struct error *error) {
    struct target *target = debuggee->target;
    struct snapshot *snapshot = &debuggee->snapshot;
    uint64_t give_up_us = monotonic_us() + COLLECTION_WAIT_US;
    while (snapshot->heap.collecting && snapshot->all_stopped && monotonic_us() < give_up_us) {
        for (size_t i = 0; i < target->threads.count; i++)
            target->threads.items[i].may_run = !snapshot->threads.items[i].java;
        if (!target->operations->let_run(target, error))
            return false;
        for (struct heap_activity now; heap_activity_now(&debuggee->jvm, &now) && now.collecting &&
                                       monotonic_us() < give_up_us;)
            usleep(POLL_US);
        if (!stop_again(debuggee, error))
            return false;
    }
    return true;
}

/* Those that are moving frames to or from the heap. False if there is none. */
static bool mark_busy_carriers(struct debuggee *debuggee) {
    bool has_any = false;
    debuggee->walker.target_is_still = true;
    for (size_t i = 0; i < debuggee->target->threads.count; i++) {
        const struct captured_thread *thread = &debuggee->snapshot.threads.items[i];
        struct thread_stack stack = {0};
        walker_want_frames_only(&debuggee->walker);
        has_any |= debuggee->target->threads.items[i].may_run =
            thread->java && thread->java->frozen &&
            !has_vm_state(thread->java, "_thread_in_native") &&
            walker_walk(&debuggee->walker, thread, &stack);
    }
    return has_any;
}

bool settle(struct debuggee *debuggee, struct error *error) {
    struct target *target = debuggee->target;
    struct snapshot *snapshot = &debuggee->snapshot;
    bool has_virtual_threads = jvm_has_virtual_threads(&debuggee->jvm);
    if ((snapshot->reads_waits || has_virtual_threads) && !outwait_collection(debuggee, error))
        return false;
    for (unsigned nudges = 0; has_virtual_threads && nudges < MAX_NUDGES && snapshot->all_stopped &&
                              mark_busy_carriers(debuggee);
         nudges++) {
        if (!target->operations->let_run(target, error))
            return false;
        usleep(POLL_US);
        if (!stop_again(debuggee, error))
            return false;
    }
    return true;
}
