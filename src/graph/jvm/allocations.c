#include "graph/jvm/allocations.h"

#include "base/log.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/threads/safepoints.h"
#include "session/request.h"

#define PATIENCE_US 30000
#define STEP_US 200
/* A thread that has been woken may need a step just to get a processor. */
#define STEPS_TO_WAKE 3
#define STEPS_TO_END_SAFEPOINT 10

bool may_be_allocating(struct inspection *inspection, const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    if (!java || !java->last_java_sp || java->state != JAVA_RUNNABLE ||
        java->vm_state == VM_IN_NATIVE || java->vm_state == VM_IN_NATIVE_TRANS)
        return false;
    /* These two wait in the VM all their lives. */
    inspection_walk(inspection, thread);
    return !has_frame_named(thread, PREFIX_WAIT_FOR_REFERENCES) &&
           !has_frame_named(thread, PREFIX_WAIT_FOR_UNBLOCKED);
}

struct allocating {
    size_t count, active;
    size_t after_safepoint; /* their polls stay armed until they wake (safepointMechanism.cpp) */
};

static struct allocating mark_allocating(struct inspection *inspection) {
    struct target *target = inspection->debuggee->target;
    struct allocating found = {0};
    for (size_t i = 0; i < MIN(target->threads.count, inspection->thread_count); i++) {
        const struct thread_stack *thread = &inspection->threads[i];
        if (!(target->threads.items[i].may_run = may_be_allocating(inspection, thread)))
            continue;
        found.count++;
        found.active += thread->java->vm_state != VM_BLOCKED;
        found.after_safepoint += thread_is_overdue(inspection->view, thread->java);
    }
    return found;
}

/*
 * With the VM's own threads stopped, each of these comes back to Java code, or blocks for a
 * collection that cannot begin. A thread is blocked with memory taken only if a collection took it
 * on its behalf (VM_CollectForAllocation in gcVMOperations.hpp). The VM's threads therefore run
 * until those that a safepoint has passed over are awake.
 */
bool let_allocations_finish(struct inspection *inspection, bool *are_done, struct error *error) {
    struct debuggee *debuggee = inspection->debuggee;
    struct target *target = debuggee->target;
    uint64_t give_up_us = monotonic_us() + PATIENCE_US;
    *are_done = false;
    safepoints_prepare(inspection->view, &inspection->capture->java);
    uint64_t collections = inspection->capture->heap.collections;
    for (unsigned quiet_steps = 0, active_steps = 0; inspection->capture->all_stopped;) {
        struct allocating found = mark_allocating(inspection);
        const struct heap_activity *heap = &inspection->capture->heap;
        bool has_collected = heap->collecting || heap->collections != collections;
        collections = heap->collections;
        quiet_steps = has_collected || found.active ? 0 : quiet_steps + 1;
        active_steps = has_collected ? 0 : active_steps + (found.active > 0);
        /* Older releases disarm the polls of threads that have yet to wake. */
        bool needs_vm = active_steps < STEPS_TO_WAKE || (found.after_safepoint && !found.active);
        *are_done = quiet_steps > (needs_vm ? STEPS_TO_END_SAFEPOINT : STEPS_TO_WAKE);
        if (!found.count || *are_done || monotonic_us() > give_up_us)
            break;
        for (size_t i = 0; i < MIN(target->threads.count, inspection->thread_count); i++)
            target->threads.items[i].may_run |= needs_vm && !inspection->threads[i].java;
        log_debug("stop: letting the threads that may be allocating move on");
        if (!target->operations->let_run(target, error))
            return false;
        usleep(STEP_US);
        if (!stop_threads(&debuggee->stop, (struct sleep_filter){0}, error) ||
            !inspection_repeat(inspection, error))
            return false;
    }
    return true;
}
