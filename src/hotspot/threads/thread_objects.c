#include "hotspot/threads/thread_objects.h"

#include "hotspot/objects/objects.h"

#define MAX_PRIORITY 10

const struct thread_fields *thread_fields_find(struct view *view) {
    if (view->jvm->thread_fields || !view->layout->has[NEED_OBJECTS])
        return view->jvm->thread_fields;
    uint64_t thread = view_pointer(view, 0, view->layout->field.thread_class);
    uint64_t holder = view_pointer(view, 0, view->layout->field.thread_holder_class);
    struct thread_fields fields = {
        .thread_class = thread,
        .holder_class = holder,
        .name = class_field(view, thread, "name"),
        .id = class_field(view, thread, "tid"),
        .native_thread = class_field(view, thread, "eetop"),
        .holder = class_field(view, thread, "holder"),
        .priority = class_field(view, holder ?: thread, "priority"),
        .daemon = class_field(view, holder ?: thread, "daemon"),
        .status = class_field(view, holder ?: thread, "threadStatus"),
        .blocker = class_field(view, thread, "parkBlocker"),
    };
    /* A JVM that is starting may not have loaded them all yet. */
    if (!fields.name.offset || (fields.holder.offset && !holder))
        return NULL;
    return view->jvm->thread_fields = arena_copy(&view->jvm->lasting, &fields, sizeof fields);
}

static const char *read_name(struct view *view, const struct thread_fields *fields,
                             uint64_t thread) {
    uint64_t name = object_in_field(view, thread, fields->name);
    if (fields->name.type == '[') /* early updates of JDK 8 */
        return array_text(view, name, true, view->arena);
    return string_text(view, name);
}

void thread_set_status(const struct layout *layout, int64_t status, struct java_thread *thread) {
    static const struct {
        enum java_state state;
        enum state_detail detail;
    } STATES[] = {
        [STATUS_NEW] = {JAVA_NEW, DETAIL_NONE},
        [STATUS_RUNNABLE] = {JAVA_RUNNABLE, DETAIL_NONE},
        [STATUS_SLEEPING] = {JAVA_TIMED_WAITING, DETAIL_SLEEPING},
        [STATUS_WAITING] = {JAVA_WAITING, DETAIL_ON_MONITOR},
        [STATUS_TIMED_WAITING] = {JAVA_TIMED_WAITING, DETAIL_ON_MONITOR},
        [STATUS_PARKED] = {JAVA_WAITING, DETAIL_PARKING},
        [STATUS_TIMED_PARKED] = {JAVA_TIMED_WAITING, DETAIL_PARKING},
        [STATUS_BLOCKED] = {JAVA_BLOCKED, DETAIL_ON_MONITOR},
        [STATUS_TERMINATED] = {JAVA_TERMINATED, DETAIL_NONE},
    };
    for (size_t i = 0; i < COUNT_OF(STATES); i++) {
        if (layout->constant.statuses[i] == status) {
            thread->state = STATES[i].state;
            thread->state_detail = STATES[i].detail;
        }
    }
}

void thread_object_read(struct view *view, struct java_thread *thread) {
    const struct thread_fields *fields = thread_fields_find(view);
    if (!fields)
        return;
    uint64_t object = object_of_root(view, thread->object_root, view->layout->field.thread_object);

    /* During a collection the slot may lead to another object, so have the object point back. */
    struct word native_thread = object_field(view, object, fields->native_thread);
    if (!class_extends(view, object_class(view, object), fields->thread_class) ||
        !(is_null(native_thread) || native_thread.value == thread->address))
        return;
    thread->object = object;
    thread->name = read_name(view, fields, object);
    thread->java_id = (int64_t)object_field(view, object, fields->id).value;

    if (fields->holder_class) {
        object = object_in_field(view, object, fields->holder);
        if (object_class(view, object) != fields->holder_class)
            return;
    }
    uint64_t priority = object_field(view, object, fields->priority).value;
    struct word daemon = object_field(view, object, fields->daemon);
    if (priority && priority <= MAX_PRIORITY && is_read(daemon)) {
        thread->priority = (int)priority;
        thread->daemon = daemon.value;
    }
    thread_set_status(view->layout,
                      (int64_t)word_or(object_field(view, object, fields->status), UINT64_MAX),
                      thread);
}
