#include "render/text/process_table.h"

void render_processes_text(struct writer *out, const void *result) {
    const struct process_list *list = result;
    int user_width = (int)strlen("USER");
    for (size_t i = 0; i < list->jvms.count; i++)
        user_width = MAX(user_width, (int)strlen(list->jvms.items[i].user));

    write_line(out, "%-7s %-*s %-7s %s", "PID", user_width, "USER", "NS_PID", "MAIN");
    for (size_t i = 0; i < list->jvms.count; i++) {
        const struct jvm_process *jvm = &list->jvms.items[i];
        write_format(out, "%-7d %-*s ", jvm->pid, user_width, jvm->user);
        if (jvm->namespace_pid)
            write_format(out, "%-7d ", jvm->namespace_pid);
        else
            write_format(out, "%-7s ", "-");
        write_line(out, "%s%s", jvm->main, jvm->libjvm_deleted ? " (libjvm deleted)" : "");
    }
}
