#include "compat/jdk_threads.h"

#include "render/text/diagnosis_text.h"

#define SP_ALIGNMENT 4096

uint64_t shown_java_sp(const struct java_thread *java) {
    return align_down(java->last_java_sp, SP_ALIGNMENT);
}

void write_thread_state(struct writer *out, const struct java_thread *java) {
    write_format(out, "   java.lang.Thread.State: %s", java_state_name(java->state) ?: "UNKNOWN");
    if (java->state_detail)
        write_format(out, " (%s)", state_detail_name(java->state_detail));
    write_literal(out, "\n");
}

void write_jstack_header(struct writer *out, const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    write_format(out, "\"%s\" #%" PRId64 "%s", thread->name ?: "", java->java_id,
                 java->daemon ? " daemon" : "");
    write_line(out, " prio=%d tid=" ADDRESS_FORMAT " nid=%d %s [" ADDRESS_FORMAT "]",
               java->priority, java->address, thread->nid,
               os_state_name(java->os_state) ?: "unknown state", shown_java_sp(java));
    write_thread_state(out, java);
    write_line(out, "   JavaThread state: %s", vm_state_name(java->vm_state) ?: "unknown");
}

void write_if_incomplete(struct writer *out, const struct thread_stack *thread) {
    if (!thread->complete)
        write_line(out, "   Stack incomplete: %s", why_incomplete(thread));
}

/* jhsdb spells some class names with slashes. */
static void write_jdk_type(struct writer *out, const char *type, enum jdk_tool tool) {
    AUTO_FREE char *name = strdup(type ?: "unknown class");
    for (char *dot = name; tool == TOOL_JHSDB && dot && (dot = strchr(dot, '.'));)
        *dot = '/';
    out->out_of_memory |= !name;
    write_escaped(out, name ?: "");
}

void write_jdk_lock(struct writer *out, const struct frame_lock *lock, enum jdk_tool tool) {
    bool is_parked = lock->state == LOCK_PARKED_FOR;
    write_literal(out, "\t- ");
    if (lock->state == LOCK_CLASS_INIT) {
        write_line(out, "waiting on the Class initialization monitor for %s",
                   lock->object.type ?: "a class");
        return;
    }
    write_literal(out, lock_phrase(lock->state));
    write_literal(out, is_parked && tool == TOOL_JCMD ? "  " : " ");
    write_lock_address(out, lock, "<no object reference available>");
    if (lock->object.type) {
        write_literal(out, " (a ");
        write_jdk_type(out, lock->object.type, is_parked ? tool : TOOL_JCMD);
        write_literal(out, ")");
    }
    write_literal(out, "\n");
}

static void write_awaited_lock(struct writer *out, const struct thread_stack *thread,
                               const char *indent, enum jdk_tool tool) {
    const struct frame_lock *wait = thread->wait;
    bool is_jcmd = tool == TOOL_JCMD;
    if (wait->state == LOCK_CLASS_INIT)
        write_format(out, "%swaiting for a class to be initialized (", indent);
    else if (wait->state == LOCK_PARKED_FOR)
        write_format(out, "%swaiting for ownable synchronizer " ADDRESS_FORMAT ", (a ", indent,
                     wait->object.address);
    else
        write_format(out, "%swaiting to lock %s" ADDRESS_FORMAT " (%s" ADDRESS_FORMAT ", a ",
                     indent, is_jcmd ? "monitor " : "Monitor@", thread->awaited.monitor,
                     is_jcmd ? "object " : "Object@", wait->object.address);
    bool is_mirror = starts_with(wait->object.type ?: "", "java.lang.Class for ");
    write_jdk_type(out, is_mirror ? "java.lang.Class" : wait->object.type, tool);
    write_line(out, "),");
}

/* The JDK's format has room for one, so it is a member of the deadlock if possible. */
static const struct thread_stack *blocker_of(const struct thread_stack *thread) {
    if (thread->owner || !thread->resource || !thread->resource->holders.count)
        return thread->owner;
    thread_list holders = thread->resource->holders;
    for (size_t i = 0; i < holders.count; i++) {
        const struct thread_stack *holder = holders.items[i];
        if (holder->resource && holder->resource->is_stuck && !holder->has_timeout)
            return holder;
    }
    return holders.items[0];
}

static void write_wait(struct writer *out, const struct thread_stack *thread, enum jdk_tool tool) {
    const struct resource *resource = thread->resource;
    const struct thread_stack *blocker = blocker_of(thread);
    bool is_parked = thread->wait && thread->wait->state == LOCK_PARKED_FOR;
    const char *indent = tool == TOOL_JHSDB && is_parked ? " " : "  ";
    write_line(out, "\"%s\":", acting_name(thread));
    if (thread->wait && (is_held_up(thread) || thread->owner))
        write_awaited_lock(out, thread, indent, tool);
    else
        write_line(out, "%swaiting for %s,", indent, resource ? resource->name : "another thread");
    if (blocker)
        write_line(out, "%swhich is held by \"%s\"", indent, acting_name(blocker));
    else
        write_line(out, "%swhich is held by UNKNOWN_owner_addr=" ADDRESS_FORMAT, indent,
                   (uint64_t)0);
    /* Parsers need those words, so where they are not the whole truth it follows them. */
    if (!thread->owner && resource && resource->relation &&
        !ends_with(resource->relation, "held by")) {
        write_format(out, "%s(that is, ", indent);
        write_resource_wait(out, resource);
        write_line(out, ")");
    }
}

void write_jdk_deadlock(struct writer *out, const struct deadlock *deadlock, enum jdk_tool tool) {
    write_literal(out, "Found one Java-level deadlock:\n=============================\n");
    if (tool == TOOL_JHSDB)
        write_literal(out, "\n");
    if (deadlock->kind == DEADLOCK_PINNED)
        write_deadlock_text(out, deadlock);
    for (size_t i = 0; deadlock->kind != DEADLOCK_PINNED && i < deadlock->threads.count; i++) {
        if (i && tool == TOOL_JCMD)
            write_literal(out, "\n");
        write_wait(out, deadlock->threads.items[i], tool);
    }
    write_literal(out, "\n");
}

void write_deadlock_detection(struct writer *out, const struct diagnosis *diagnosis) {
    size_t count = diagnosis->deadlocks.count;
    write_literal(out, "Deadlock Detection:\n\n");
    for (size_t i = 0; i < count; i++)
        write_jdk_deadlock(out, &diagnosis->deadlocks.items[i], TOOL_JHSDB);
    if (count)
        write_line(out, "Found a total of %zu deadlock%s.", count, plural(count, "", "s"));
    else if (!diagnosis->search_gap)
        write_line(out, "No deadlocks found.");
    write_search_gap(out, diagnosis);
    write_literal(out, "\n");
}
