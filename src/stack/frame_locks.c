#include "stack/frame_locks.h"

#include "hotspot/monitors.h"
#include "hotspot/scope_monitors.h"
#include "hotspot/stubs.h"
#include "stack/frame_values.h"

#define ACCESS_SYNCHRONIZED 0x20
/* Of native frames, in search of the class that they wait for. */
#define MAX_SEARCHED_WORDS 4096

static const struct awaited UNKNOWN_WAIT = {
    .kind = WAITS_FOR_NOTIFY, .is_lock = true, .owner.kind = OWNER_UNKNOWN};

static bool reads_locks(const struct walk *walk) {
    return walk->walker->reads_locks && walk->jvm->layout.has[NEED_LOCKS];
}

static bool add_lock(struct walk *walk, struct frame_lock lock) {
    struct frame_lock *slot = ARRAY_PUSH(&walk->walker->locks);
    if (slot)
        *slot = lock;
    return slot || walk_stop(walk, STOP_LIMIT, "out of memory");
}

static struct java_object object_in_word(struct walk *walk, struct frame_word word) {
    struct jvm *jvm = walk->jvm;
    bool is_current = is_current_address(walk, word);
    uint64_t object = jvm->is_collecting ? 0
                      : is_current
                          ? word.bits
                          : locked_object_of(jvm, dated_reference(walk, word), word.is_narrow);
    struct java_object found = describe_object(jvm, object, object ? object_class(jvm, object) : 0);
    found.word = uses_zgc(jvm) && !is_current ? word.bits : 0;
    return found;
}

bool is_entering_monitor(const struct walk *walk, size_t first_java) {
    const struct frame *frame = &walk->walker->frames.items[first_java];
    if (frame->site->kind == FRAME_INTERPRETED) {
        const struct named_code *codelet = codelet_at(walk->jvm, frame->pc);
        return codelet && !frame->site->method->is_native &&
               (strcmp(codelet->name, "monitorenter") == 0 ||
                strstr(codelet->name, "method entry point"));
    }
    const struct site *callee = first_java ? frame[-1].site : NULL;
    return callee && callee->kind == FRAME_STUB && callee->name &&
           (strstr(callee->name, "monitorenter") || strstr(callee->name, "monitor_locking"));
}

bool add_interpreted_locks(struct walk *walk) {
    if (!reads_locks(walk))
        return true;
    struct range monitors = interpreted_monitors(walk);
    size_t frame = walk->walker->frames.count - 1;
    if (!range_size(monitors))
        return true;
    /* Outside the VM, the newest may not have been filled in yet. */
    if (is_running(walk) && is_entering_monitor(walk, frame))
        return true;
    for (uint64_t monitor = monitors.begin; monitor < monitors.end; monitor += MONITOR_BYTES) {
        uint64_t word = walk_slot(walk, monitor, 1);
        if ((walk->has_narrow_oops ? (uint32_t)word : word) &&
            !add_lock(walk,
                      (struct frame_lock){
                          frame, LOCK_HELD,
                          object_in_word(walk, (struct frame_word){
                                                   word, .is_narrow = walk->has_narrow_oops})}))
            return false;
    }
    return true;
}

static struct java_object object_of_monitor(struct walk *walk, const struct blob *blob, uint64_t pc,
                                            struct scope_value owner) {
    struct scope_object object;
    struct frame_word word;
    if (owner.place == VALUE_NEVER_MADE &&
        scope_object_find(walk->jvm, blob, pc, owner.at, &object))
        return (struct java_object){
            .type = class_java_name(walk->jvm, class_of_scope_object(walk, &object))};
    return read_scope_value(walk, owner, &word) ? object_in_word(walk, word)
                                                : (struct java_object){0};
}

/* Its wrapper keeps no records, and where it keeps the receiver is not published. */
static bool add_native_method_lock(struct walk *walk, const struct java_method *method) {
    struct jvm *jvm = walk->jvm;
    size_t frame = walk->walker->frames.count - 1;
    if (!method || !(method->access_flags & ACCESS_SYNCHRONIZED) || walk->callee == CALLEE_NONE)
        return true;
    uint64_t mirror = method->access_flags & ACCESS_STATIC && !jvm->is_collecting
                          ? class_mirror(jvm, method->class_address)
                          : 0;
    return add_lock(walk,
                    (struct frame_lock){frame, LOCK_HELD,
                                        describe_object(jvm, mirror, object_class(jvm, mirror))});
}

bool add_compiled_locks(struct walk *walk, const struct place *place, uint64_t pc) {
    if (!reads_locks(walk))
        return true;
    if (place->blob->nmethod.is_native_wrapper)
        return add_native_method_lock(walk, place->sites->method);
    size_t first = walk->walker->frames.count - place->count;
    for (size_t i = 0; place->scopes && i < place->count; i++) {
        struct scope_monitor monitors[MAX_SCOPE_MONITORS];
        size_t count = scope_monitors_read(walk->jvm, place->blob, &place->scopes[i], monitors);
        if (count == SIZE_MAX) {
            monitors[0] = (struct scope_monitor){0};
            count = 1;
        }
        while (count--)
            if (!add_lock(walk,
                          (struct frame_lock){
                              first + i,
                              monitors[count].is_eliminated ? LOCK_ELIMINATED : LOCK_HELD,
                              object_of_monitor(walk, place->blob, pc, monitors[count].owner)}))
                return false;
    }
    return true;
}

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
            awaited_monitor_of(walk->jvm, lock->object.address, WAITS_FOR_NOTIFY);
        bool is_own =
            found.owner.kind == OWNER_ANONYMOUS || found.owner.value == (uint64_t)thread->java_id;
        if (lock->state == LOCK_HELD && found.monitor && !is_own)
            return found;
    }
    return UNKNOWN_WAIT;
}

/* Without symbols, it is enough that the VM has made a bytecode wait. */
static bool may_await_class(const struct walk *walk, const struct java_thread *java,
                            size_t first_java) {
    const struct frame *frames = walk->walker->frames.items;
    bool has_unnamed = false;
    for (size_t i = 0; has_vm_state(java, "_thread_blocked") && i < first_java; i++) {
        if (starts_with(frames[i].site->name ?: "", "InstanceKlass::initialize_impl"))
            return true;
        has_unnamed |=
            !frames[i].site->name && range_contains(walk->jvm->libjvm->range, frames[i].pc);
    }
    return has_unnamed && has_state(java, "RUNNABLE") &&
           !frames[first_java].site->method->is_native &&
           strcmp(java->os_state ?: "", "waiting on condition") == 0;
}

/* The VM's frames that wait for a class have its address among their words, and perhaps stale ones.
 */
static struct awaited awaited_class(struct walk *walk, const struct java_thread *thread) {
    struct awaited found = {0};
    uint64_t begin = walk->thread->used_stack.begin + walk->arch->red_zone, word;
    for (uint64_t at = align_up(begin, WORD);
         at < MIN(thread->last_java_sp, begin + MAX_SEARCHED_WORDS * WORD) &&
         reader_word(walk->stack, at, &word);
         at += WORD) {
        uint64_t initializer = word == found.klass ? 0 : class_initializer(walk->jvm, word);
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

static struct frame_lock *settle_entry(struct walk *walk, struct thread_stack *stack,
                                       size_t frame) {
    struct awaited *awaited = &stack->awaited;
    struct frame_lock *lock =
        lock_being_entered(walk, frame, awaited->object, is_entering_monitor(walk, frame));
    if (lock && awaited->kind != WAITS_TO_ENTER) {
        *awaited = stack->java->is_virtual
                       ? awaited_monitor_of(walk->jvm, lock->object.address, WAITS_TO_ENTER)
                       : (struct awaited){.kind = WAITS_TO_ENTER};
        if (stack->java->is_virtual && !awaited->monitor)
            *awaited = (struct awaited){
                .kind = WAITS_TO_ENTER, .is_lock = true, .owner.kind = OWNER_UNKNOWN};
    }
    /* Without a lock of its own, it waits in JNI's MonitorEnter or in the VM. */
    lock = lock ?: insert_wait(walk, (struct frame_lock){.frame = frame});
    if (lock && awaited->object)
        lock->object = describe_object(walk->jvm, awaited->object, awaited->klass);
    if (lock)
        lock->state = LOCK_ENTERING;
    return lock;
}

static struct frame_lock *settle_wait(struct walk *walk, struct thread_stack *stack, size_t frame) {
    const struct java_thread *java = stack->java;
    const struct java_method *top = stack->frames[frame].site->method;
    struct awaited *awaited = &stack->awaited;
    struct frame_lock wait = {frame, LOCK_PARKED_FOR, {0}};
    bool is_blocked = awaited->kind == WAITS_TO_ENTER || has_state(java, "BLOCKED");
    if (top->is_native && starts_with(top->name, "java.lang.Object.wait")) {
        if (java->is_virtual)
            *awaited = monitor_given_up(walk, java);
        wait.state = is_blocked ? LOCK_REENTERING : LOCK_WAITED_ON;
    } else if (awaited->kind == WAITS_TO_ENTER ||
               (walk->walker->locks.count && walk->walker->locks.items->frame == frame &&
                (java->last_java_sp || is_blocked) && is_entering_monitor(walk, frame))) {
        return settle_entry(walk, stack, frame);
    } else if (java->is_virtual && strcmp(java->state_detail ?: "", "on object monitor") == 0) {
        /* From JDK 26 it may be unmounted to wait for a class, of which it keeps no readable
         * record. */
        *awaited = UNKNOWN_WAIT;
        wait.state = is_blocked ? LOCK_ENTERING : LOCK_CLASS_INIT;
    } else if (awaited->kind == WAITS_FOR_NOTIFY || may_await_class(walk, java, frame)) {
        *awaited = awaited_class(walk, java);
        wait = (struct frame_lock){
            frame, LOCK_CLASS_INIT, {.type = class_java_name(walk->jvm, awaited->klass)}};
    }
    if (wait.state != LOCK_CLASS_INIT)
        wait.object = describe_object(walk->jvm, awaited->object, awaited->klass);
    return awaited->kind == WAITS_FOR_NOTHING ? NULL : insert_wait(walk, wait);
}

void settle_locks(struct walk *walk, struct thread_stack *stack) {
    if (!reads_locks(walk))
        return;
    size_t frame = walk_first_java(walk);
    stack->awaited = stack->java->awaited;
    const struct frame_lock *wait = NULL;
    if (frame < stack->frame_count)
        wait = settle_wait(walk, stack, frame);
    else if (frame &&
             stack->awaited.kind == WAITS_TO_ENTER) /* native code that has attached itself */
        wait =
            insert_wait(walk, (struct frame_lock){0, LOCK_ENTERING,
                                                  describe_object(walk->jvm, stack->awaited.object,
                                                                  stack->awaited.klass)});
    size_t count = walk->walker->locks.count;
    stack->locks = count ? arena_copy(&walk->jvm->arena, walk->walker->locks.items,
                                      count * sizeof *stack->locks)
                         : NULL;
    stack->lock_count = stack->locks ? count : 0;
    stack->wait = wait && stack->locks ? stack->locks + (wait - walk->walker->locks.items) : NULL;
}
