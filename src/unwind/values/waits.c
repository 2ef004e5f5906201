#include "unwind/values/waits.h"

#include "hotspot/layout/known_names.h"
#include "hotspot/threads/monitors.h"
#include "unwind/values/frame_locks.h"

/* The most words of native frames to search for the class that they wait for. */
#define MAX_SEARCHED_WORDS 4096

static const struct awaited UNKNOWN_WAIT = {
    .kind = WAITS_FOR_NOTIFY, .is_lock = true, .owner.kind = OWNER_UNKNOWN};

/* It comes before every other lock of the stack. */
static struct frame_lock *insert_wait(struct walk *walk, struct frame_lock wait) {
    if (!add_lock(walk, wait))
        return NULL;
    struct frame_lock *locks = walk->walker->locks.items;
    memmove(locks + 1, locks, (walk->walker->locks.count - 1) * sizeof *locks);
    *locks = wait;
    return locks;
}

/* Among the innermost frame's locks: the one on that object, or else the newest. */
static struct frame_lock *lock_being_entered(struct walk *walk, size_t frame, uint64_t object,
                                             bool is_entering) {
    struct frame_lock *locks = walk->walker->locks.items, *newest = NULL;
    for (size_t i = 0; i < walk->walker->locks.count && locks[i].frame == frame; i++) {
        if (locks[i].state != LOCK_HELD)
            continue;
        if (object && locks[i].object.address == object)
            return &locks[i];
        newest = newest ?: &locks[i];
    }
    return is_entering || (newest && !newest->object.address) ? newest : NULL;
}

/* A thread without a record waits on that monitor of its own which it no longer owns. */
static struct awaited monitor_given_up(struct walk *walk, const struct java_thread *thread) {
    for (size_t i = 0; i < walk->walker->locks.count; i++) {
        const struct frame_lock *lock = &walk->walker->locks.items[i];
        struct awaited found =
            awaited_monitor_of(walk->view, lock->object.address, WAITS_FOR_NOTIFY);
        bool is_own =
            found.owner.kind == OWNER_ANONYMOUS || found.owner.value == (uint64_t)thread->java_id;
        if (lock->state == LOCK_HELD && found.monitor && !is_own)
            return found;
    }
    return UNKNOWN_WAIT;
}

/* The wait is in InstanceKlass::initialize_impl. Without symbols, any wait of a bytecode counts. */
static bool may_await_class(const struct walk *walk, const struct java_thread *java,
                            size_t first_java) {
    const struct frame *frames = walk->walker->frames.items;
    bool has_unnamed = false;
    for (size_t i = 0; java->vm_state == VM_BLOCKED && i < first_java; i++) {
        if (starts_with(frames[i].site->name ?: "", PREFIX_CLASS_INITIALIZATION))
            return true;
        has_unnamed |=
            !frames[i].site->name && range_contains(walk->view->jvm->libjvm->range, frames[i].pc);
    }
    return has_unnamed && java->state == JAVA_RUNNABLE &&
           !frames[first_java].site->method->is_native && java->os_state == OS_CONDVAR_WAIT;
}

/* The VM's frames that wait for a class hold its address, and perhaps stale ones too. */
static struct awaited awaited_class(struct walk *walk, const struct java_thread *thread) {
    struct awaited found = {0};
    uint64_t begin = walk->thread->used_stack.begin + walk->arch->red_zone, word;
    for (uint64_t at = align_up(begin, WORD);
         at < MIN(thread->last_java_sp, begin + MAX_SEARCHED_WORDS * WORD) &&
         reader_word(walk->stack, at, &word);
         at += WORD) {
        uint64_t initializer = word == found.klass ? 0 : class_initializer(walk->view, word);
        if (!initializer || initializer == thread->address)
            continue;
        if (found.klass)
            return UNKNOWN_WAIT;
        found = UNKNOWN_WAIT;
        found.klass = word;
        found.owner = (struct lock_owner){OWNER_BY_ADDRESS, initializer};
    }
    return found;
}

static struct frame_lock *find_entering(struct walk *walk, struct thread_stack *stack,
                                        size_t frame) {
    struct awaited *awaited = &stack->awaited;
    struct frame_lock *lock =
        lock_being_entered(walk, frame, awaited->object, is_entering_monitor(walk, frame));
    if (lock && awaited->kind != WAITS_TO_ENTER) {
        *awaited = stack->java->is_virtual
                       ? awaited_monitor_of(walk->view, lock->object.address, WAITS_TO_ENTER)
                       : (struct awaited){.kind = WAITS_TO_ENTER};
        if (stack->java->is_virtual && !awaited->monitor)
            *awaited = (struct awaited){
                .kind = WAITS_TO_ENTER, .is_lock = true, .owner.kind = OWNER_UNKNOWN};
    }
    /* Without a lock of its own, it waits in JNI's MonitorEnter or in the VM. */
    lock = lock ?: insert_wait(walk, (struct frame_lock){.frame = frame});
    if (lock && awaited->object)
        lock->object = describe_object(walk->view, awaited->object, awaited->klass);
    if (lock)
        lock->state = LOCK_ENTERING;
    return lock;
}

static struct frame_lock *find_wait(struct walk *walk, struct thread_stack *stack, size_t frame) {
    const struct java_thread *java = stack->java;
    const struct java_method *top = stack->frames[frame].site->method;
    struct awaited *awaited = &stack->awaited;
    struct frame_lock wait = {frame, LOCK_PARKED_FOR, {0}};
    bool is_blocked = awaited->kind == WAITS_TO_ENTER || java->state == JAVA_BLOCKED;
    if (top->is_native && starts_with(top->name, PREFIX_OBJECT_WAIT)) {
        if (java->is_virtual)
            *awaited = monitor_given_up(walk, java);
        else if (walk->has_frozen_top && java->mounted && awaited->kind == WAITS_FOR_NOTHING)
            *awaited = monitor_given_up(walk, java->mounted);
        wait.state = is_blocked ? LOCK_REENTERING : LOCK_WAITED_ON;
    } else if (awaited->kind == WAITS_TO_ENTER ||
               (walk->walker->locks.count && walk->walker->locks.items->frame == frame &&
                (java->last_java_sp || is_blocked || walk->has_frozen_top) &&
                is_entering_monitor(walk, frame))) {
        return find_entering(walk, stack, frame);
    } else if (java->is_virtual && java->state_detail == DETAIL_ON_MONITOR) {
        /* From JDK 26 it may be unmounted to wait for a class, with no record of which. */
        *awaited = UNKNOWN_WAIT;
        wait.state = is_blocked ? LOCK_ENTERING : LOCK_CLASS_INIT;
    } else if (awaited->kind == WAITS_FOR_NOTIFY || may_await_class(walk, java, frame)) {
        *awaited = awaited_class(walk, java);
        wait = (struct frame_lock){
            frame, LOCK_CLASS_INIT, {.type = class_java_name(walk->view, awaited->klass)}};
    }
    if (wait.state != LOCK_CLASS_INIT)
        wait.object = describe_object(walk->view, awaited->object, awaited->klass);
    return awaited->kind == WAITS_FOR_NOTHING ? NULL : insert_wait(walk, wait);
}

void finish_locks(struct walk *walk, struct thread_stack *stack) {
    if (!reads_locks(walk))
        return;
    size_t frame = walk_first_java(walk);
    stack->awaited = stack->java->awaited;
    const struct frame_lock *wait = NULL;
    if (frame < stack->frame_count)
        wait = find_wait(walk, stack, frame);
    else if (frame &&
             stack->awaited.kind == WAITS_TO_ENTER) /* native code that has attached itself */
        wait =
            insert_wait(walk, (struct frame_lock){0, LOCK_ENTERING,
                                                  describe_object(walk->view, stack->awaited.object,
                                                                  stack->awaited.klass)});
    size_t count = walk->walker->locks.count;
    stack->locks = count ? arena_copy(walk->view->arena, walk->walker->locks.items,
                                      count * sizeof *stack->locks)
                         : NULL;
    stack->lock_count = stack->locks ? count : 0;
    stack->wait = wait && stack->locks ? stack->locks + (wait - walk->walker->locks.items) : NULL;
}
