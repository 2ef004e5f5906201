#include "compat/jdk_threads.h"

#define SP_ALIGNMENT 4096

uint64_t shown_java_sp(const struct java_thread *java) {
    return align_down(java->last_java_sp, SP_ALIGNMENT);
}

void write_thread_state(struct writer *out, const struct java_thread *java) {
    write_format(out, "   java.lang.Thread.State: %s", java->state ?: "UNKNOWN");
    if (java->state_detail)
        write_format(out, " (%s)", java->state_detail);
    write_literal(out, "\n");
}

void write_jstack_header(struct writer *out, const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    write_format(out, "\"%s\" #%" PRId64 "%s", thread->name ?: "", java->java_id,
                 java->daemon ? " daemon" : "");
    write_line(out, " prio=%d tid=" ADDRESS_FORMAT " nid=%d %s [" ADDRESS_FORMAT "]",
               java->priority, java->address, thread->nid, java->os_state ?: "unknown state",
               shown_java_sp(java));
    write_thread_state(out, java);
    write_line(out, "   JavaThread state: %s", java->vm_state ?: "unknown");
}

void write_if_incomplete(struct writer *out, const struct thread_stack *thread) {
    if (!thread->complete)
        write_line(out, "   Stack incomplete: %s", why_incomplete(thread));
}
