#include "hotspot/thread_objects.h"

#include "hotspot/objects.h"

#define MAX_PRIORITY 10

struct thread_fields {
    uint64_t thread_class;
    uint64_t holder_class; /* of the object with the priority and state, if that is another one */
    struct java_field name, id, native_thread, holder, priority, daemon, status;
};

static const struct thread_fields *find_fields(struct jvm *jvm) {
    if (jvm->thread_fields || !jvm->layout.has[NEED_OBJECTS])
        return jvm->thread_fields;
    uint64_t thread = jvm_pointer(jvm, 0, jvm->layout.field.thread_class);
    uint64_t holder = jvm_pointer(jvm, 0, jvm->layout.field.thread_holder_class);
    struct thread_fields fields = {
        .thread_class = thread,
        .holder_class = holder,
        .name = class_field(jvm, thread, "name"),
        .id = class_field(jvm, thread, "tid"),
        .native_thread = class_field(jvm, thread, "eetop"),
        .holder = class_field(jvm, thread, "holder"),
        .priority = class_field(jvm, holder ?: thread, "priority"),
        .daemon = class_field(jvm, holder ?: thread, "daemon"),
        .status = class_field(jvm, holder ?: thread, "threadStatus"),
    };
    /* A JVM that is starting may not have loaded them all yet. */
    if (!fields.name.offset || (fields.holder.offset && !holder))
        return NULL;
    return jvm->thread_fields = arena_copy(&jvm->lasting, &fields, sizeof fields);
}

static const char *read_name(struct jvm *jvm, const struct thread_fields *fields, uint64_t thread) {
    uint64_t name = object_in_field(jvm, thread, fields->name);
    if (fields->name.type == '[') /* early updates of JDK 8 */
        return array_text(jvm, name, true, &jvm->arena);
    return string_text(jvm, name);
}

static void name_status(int64_t status, struct java_thread *thread) {
    static const struct {
        int64_t status; /* JVMTI's thread state bits */
        const char *state, *detail;
    } STATES[] = {
        {0x000, "NEW", NULL},
        {0x005, "RUNNABLE", NULL},
        {0x0e1, "TIMED_WAITING", "sleeping"},
        {0x191, "WAITING", "on object monitor"},
        {0x1a1, "TIMED_WAITING", "on object monitor"},
        {0x291, "WAITING", "parking"},
        {0x2a1, "TIMED_WAITING", "parking"},
        {0x401, "BLOCKED", "on object monitor"},
        {0x002, "TERMINATED", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(STATES); i++) {
        if (STATES[i].status == status) {
            thread->state = STATES[i].state;
            thread->state_detail = STATES[i].detail;
        }
    }
}

void thread_object_read(struct jvm *jvm, struct java_thread *thread) {
    const struct thread_fields *fields = find_fields(jvm);
    if (!fields)
        return;
    uint64_t object = object_of_root(jvm, thread->object_root, jvm->layout.field.thread_object);

    /* During a collection the slot may lead to another object, so have the object point back. */
    int64_t native_thread, priority, daemon, status;
    if (!class_extends(jvm, object_class(jvm, object), fields->thread_class) ||
        !object_number(jvm, object, fields->native_thread, &native_thread) ||
        (native_thread && (uint64_t)native_thread != thread->address))
        return;
    thread->object = object;
    thread->name = read_name(jvm, fields, object);
    object_number(jvm, object, fields->id, &thread->java_id);

    if (fields->holder_class) {
        object = object_in_field(jvm, object, fields->holder);
        if (object_class(jvm, object) != fields->holder_class)
            return;
    }
    if (object_number(jvm, object, fields->priority, &priority) && priority > 0 &&
        priority <= MAX_PRIORITY && object_number(jvm, object, fields->daemon, &daemon)) {
        thread->priority = (int)priority;
        thread->daemon = daemon;
    }
    if (object_number(jvm, object, fields->status, &status))
        name_status(status, thread);
}
