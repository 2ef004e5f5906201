#include "compat/jdk_deadlocks.h"

#include "render/text/diagnosis_text.h"

static void write_wait(struct writer *out, const struct thread_stack *thread, enum jdk_tool tool) {
    const struct frame_lock *wait = thread->wait;
    const char *indent = tool == TOOL_JHSDB && wait->state == LOCK_PARKED_FOR ? " " : "  ";
    bool is_jcmd = tool == TOOL_JCMD;
    write_line(out, "\"%s\":", acting_name(thread));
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
    write_line(out, "%swhich is held by \"%s\"", indent, acting_name(thread->owner));
}

void write_jdk_deadlock(struct writer *out, const struct deadlock *deadlock, enum jdk_tool tool) {
    write_literal(out, "Found one Java-level deadlock:\n=============================\n");
    if (tool == TOOL_JHSDB)
        write_literal(out, "\n");
    if (deadlock->kind != DEADLOCK_CYCLE)
        write_deadlock_text(out, deadlock);
    for (size_t i = 0; deadlock->kind == DEADLOCK_CYCLE && i < deadlock->threads.count; i++) {
        if (i && tool == TOOL_JCMD)
            write_literal(out, "\n");
        write_wait(out, deadlock->threads.items[i], tool);
    }
    write_literal(out, "\n");
}

void write_deadlock_detection(struct writer *out, const struct diagnosis *diagnosis) {
    size_t count = diagnosis->deadlock_count;
    write_literal(out, "Deadlock Detection:\n\n");
    for (size_t i = 0; i < count; i++)
        write_jdk_deadlock(out, &diagnosis->deadlocks[i], TOOL_JHSDB);
    if (count)
        write_line(out, "Found a total of %zu deadlock%s.", count, count == 1 ? "" : "s");
    else if (!diagnosis->search_gap)
        write_line(out, "No deadlocks found.");
    write_search_gap(out, diagnosis);
    write_literal(out, "\n");
}
