#include "unwind/pinning.h"

#include "hotspot/layout/known_names.h"

/* 0 if it is only on its way on or off, and so has all its frames in the heap. */
static size_t count_virtual_frames(const struct thread_stack *stack) {
    for (size_t i = 0; i < stack->frame_count; i++) {
        const char *name = stack->frames[i].site->method ? stack->frames[i].site->name : "";
        if (strcmp(name, NAME_CONTINUATION_ENTER_SPECIAL) == 0)
            return i;
        if (strcmp(name, NAME_CONTINUATION_ENTER) == 0)
            return i + 1;
    }
    return 0;
}

/* Native frames cannot be frozen, so they pin their callees (continuationFreezeThaw.cpp). */
static const char *native_reason(const struct thread_stack *stack) {
    const struct java_method *callee = NULL;
    bool is_below_native = false;
    for (size_t i = 0; i < stack->virtual_frame_count; i++) {
        const struct site *site = stack->frames[i].site;
        if (site->method && is_below_native)
            return strcmp(callee->method_name, "<clinit>") == 0 ? "initialising a class"
                                                                : "called from native code";
        if (site->method && !callee && stack->java->vm_state == VM_IN_NATIVE)
            return "in native code";
        callee = site->method ?: callee;
        is_below_native |= callee && site->kind == FRAME_NATIVE;
    }
    return NULL;
}

static bool holds_monitor(const struct thread_stack *stack) {
    for (size_t i = 0; i < stack->lock_count; i++)
        if (stack->locks[i].frame < stack->virtual_frame_count &&
            stack->locks[i].state == LOCK_HELD)
            return true;
    return false;
}

static const char *pinning_reason(const struct view *view, const struct thread_stack *stack) {
    const char *reason = native_reason(stack);
    bool waits = stack->java->state && stack->java->state != JAVA_RUNNABLE;
    enum lock_state wait = stack->wait ? stack->wait->state : LOCK_PARKED_FOR;
    /* A wait that stays mounted shows that monitors still pin, as with legacy locking. */
    bool monitors_pin = view->layout->quirks.monitors_always_pin || waits;
    if (reason)
        return reason;
    if (wait == LOCK_CLASS_INIT)
        return "waiting for a class to be initialised";
    if (monitors_pin && holds_monitor(stack))
        return "holding a monitor";
    if (waits && wait != LOCK_PARKED_FOR)
        return "waiting for a monitor";
    return waits ? "in a critical section of the JDK" : NULL;
}

void describe_mounting(const struct view *view, struct thread_stack *stack) {
    stack->virtual_frame_count = count_virtual_frames(stack);
    stack->pinned = stack->virtual_frame_count ? pinning_reason(view, stack) : NULL;
}
