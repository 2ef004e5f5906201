/* What a thread's java.lang.Thread object says of it. */
#pragma once

#include "hotspot/classes/fields.h"

struct thread_fields {
    uint64_t thread_class;
    uint64_t holder_class; /* of the object with the priority and state, if that is another one */
    struct java_field name, id, native_thread, holder, priority, daemon, status, blocker;
};

/* NULL while the JVM starts. */
const struct thread_fields *thread_fields_find(struct view *view);

/* Sets its state from the value of `status`, if that is one of the known ones. */
void thread_set_status(const struct layout *layout, int64_t status, struct java_thread *thread);

/* Adds the name, id, priority and state, as far as they can be read. */
void thread_object_read(struct view *view, struct java_thread *thread);
