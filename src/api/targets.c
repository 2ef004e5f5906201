#include "api/api.h"
#include "base/text.h"

static jhsdb_target *open_target(int pid, struct core_options core, jhsdb_error **given) {
    UNINTERRUPTED;
    jhsdb_target *target = calloc(1, sizeof *target);
    if (!target)
        return fail_without_memory(given);
    struct debuggee_options options = {
        .pid = pid,
        .core = {.path = copy_text(&target->copier, core.path),
                 .exe = copy_text(&target->copier, core.exe),
                 .sysroot = copy_text(&target->copier, core.sysroot)}};
    struct error error;
    if (target->copier.out_of_memory)
        error_no_memory(&error);
    else if ((target->debuggee = debuggee_open(&options, &error)))
        return target;
    jhsdb_close(target);
    return fail_with(&error, given);
}

jhsdb_target *jhsdb_open_process(int pid, jhsdb_error **error) {
    return open_target(pid, (struct core_options){0}, error);
}

jhsdb_target *jhsdb_open_core(const char *path, const char *exe, const char *sysroot,
                              jhsdb_error **error) {
    if (!path)
        return fail_for_null("path", error);
    return open_target(0, (struct core_options){.path = path, .exe = exe, .sysroot = sysroot},
                       error);
}

void jhsdb_close(jhsdb_target *target) {
    if (!target)
        return;
    UNINTERRUPTED;
    debuggee_close(target->debuggee);
    copier_clear(&target->copier);
    free(target);
}

const char *jhsdb_take_warning(jhsdb_target *target) {
    const char *warning = target ? debuggee_take_warning(target->debuggee) : NULL;
    /* It may quote a path, which need not be UTF-8. */
    return warning ? text_from_utf8(&target->copier.arena, warning, strlen(warning)) : NULL;
}
