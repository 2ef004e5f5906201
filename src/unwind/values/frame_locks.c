#include "unwind/values/frame_locks.h"

#include "hotspot/code/scope_monitors.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/threads/monitors.h"
#include "unwind/values/frame_values.h"

#define ACCESS_SYNCHRONIZED 0x20

bool add_lock(struct walk *walk, struct frame_lock lock) {
    struct frame_lock *slot = ARRAY_PUSH(&walk->walker->locks);
    if (slot)
        *slot = lock;
    return slot || walk_no_memory(walk);
}

static struct java_object object_in_word(struct walk *walk, struct frame_word word) {
    struct view *view = walk->view;
    bool is_current = is_current_address(walk, word);
    uint64_t object = view->is_collecting ? 0
                      : is_current
                          ? word.bits
                          : locked_object_of(view, dated_reference(walk, word), word.is_narrow);
    struct java_object found =
        describe_object(view, object, object ? object_class(view, object) : 0);
    found.word = uses_zgc(view) && !is_current ? word.bits : 0;
    return found;
}

bool is_entering_monitor(const struct walk *walk, size_t first_java) {
    const struct frame *frame = &walk->walker->frames.items[first_java];
    if (frame->site->kind == FRAME_INTERPRETED) {
        const struct named_code *codelet = codelet_at(walk->view, frame->pc);
        return codelet && !frame->site->method->is_native &&
               (strcmp(codelet->name, "monitorenter") == 0 ||
                strstr(codelet->name, PART_METHOD_ENTRY));
    }
    const struct site *callee = first_java ? frame[-1].site : NULL;
    return callee && callee->kind == FRAME_STUB && callee->name && is_locking_stub(callee->name);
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
        struct frame_word word = {walk_slot(walk, monitor, 1), .is_narrow = walk->has_narrow_oops};
        if ((word.is_narrow ? (uint32_t)word.bits : word.bits) &&
            !add_lock(walk, (struct frame_lock){frame, LOCK_HELD, object_in_word(walk, word)}))
            return false;
    }
    return true;
}

static struct java_object object_of_monitor(struct walk *walk, const struct blob *blob, uint64_t pc,
                                            struct scope_value owner) {
    struct scope_object object;
    struct frame_word word;
    if (owner.place == VALUE_NEVER_MADE &&
        scope_object_find(walk->view, blob, pc, owner.at, &object))
        return (struct java_object){
            .type = class_java_name(walk->view, class_of_scope_object(walk, &object))};
    return read_scope_value(walk, owner, &word) ? object_in_word(walk, word)
                                                : (struct java_object){0};
}

/* A native method's wrapper has no scopes, and vmStructs does not say where its receiver is. */
static bool add_native_method_lock(struct walk *walk, const struct java_method *method) {
    struct view *view = walk->view;
    size_t frame = walk->walker->frames.count - 1;
    if (!method || !(method->access_flags & ACCESS_SYNCHRONIZED) || walk->callee == CALLEE_NONE)
        return true;
    uint64_t mirror = method->access_flags & ACCESS_STATIC && !view->is_collecting
                          ? class_mirror(view, method->class_address)
                          : 0;
    return add_lock(walk,
                    (struct frame_lock){frame, LOCK_HELD,
                                        describe_object(view, mirror, object_class(view, mirror))});
}

bool add_compiled_locks(struct walk *walk, const struct place *place, uint64_t pc) {
    if (!reads_locks(walk))
        return true;
    if (place->blob->nmethod.is_native_wrapper)
        return add_native_method_lock(walk, place->sites->method);
    size_t first = walk->walker->frames.count - place->count;
    for (size_t i = 0; place->scopes && i < place->count; i++) {
        struct scope_monitor monitors[MAX_SCOPE_MONITORS];
        size_t count = scope_monitors_read(walk->view, place->blob, &place->scopes[i], monitors);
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
