#include "commands/framework/targets.h"

#include <limits.h>

#include "analysis/hs_err/crash_log.h"
#include "commands/framework/command.h"
#include "commands/io/signals.h"
#include "target/process/process_list.h"

void targets_deinit(struct targets *targets) {
    free(targets->list.items);
}

static bool add(struct targets *targets, int pid, const char *core) {
    struct debuggee_options *target = ARRAY_PUSH(&targets->list);
    if (!target)
        return console_error("out of memory");
    *target = (struct debuggee_options){.pid = pid, .core.path = core};
    return true;
}

static bool add_process(struct targets *targets, int pid) {
    for (size_t i = 0; i < targets->list.count; i++)
        if (targets->list.items[i].pid == pid)
            return true;
    return add(targets, pid, NULL);
}

/* Options may come before or after the targets, so they are applied at the end. */
static bool apply_shared(struct targets *targets) {
    const struct core_options *files = &targets->shared.core;
    bool has_core = false;
    for (size_t i = 0; i < targets->list.count; i++) {
        struct debuggee_options *target = &targets->list.items[i], own = *target;
        *target = targets->shared;
        target->pid = own.pid;
        target->core.path = own.core.path;
        target->cancel = signals_cancel_flag();
        target->core.watch = (struct input_watch){target->cancel, console_progress_in_bytes};
        has_core |= own.core.path != NULL;
    }
    return has_core || (!files->exe && !files->sysroot && !files->library_path) ||
           console_error("--exe, --sysroot and --lib-path go with --core FILE");
}

static bool take_pid(struct targets *targets, const char *text) {
    uint64_t pid;
    if (text[strspn(text, "0123456789" BLANKS)] && access(text, F_OK) == 0)
        return console_error("'%s' is a file, not a process id: a core goes after --core, and a "
                             "heap dump after heap --hprof",
                             text);
    return parse_positive(text, "process id", INT_MAX, &pid) && add_process(targets, (int)pid);
}

bool targets_take_core(struct targets *targets, const char *exe, const char *core) {
    targets->shared.core.exe = exe;
    return add(targets, 0, core);
}

static bool take_process(struct invocation *call, const struct command_option *option,
                         const char *text) {
    (void)option;
    return take_pid(&call->targets, text);
}

static bool take_core(struct invocation *call, const struct command_option *option,
                      const char *text) {
    (void)option;
    return add(&call->targets, 0, text);
}

static bool take_core_path(struct invocation *call, const struct command_option *option,
                           const char *text) {
    *(const char **)((char *)&call->targets.shared.core + option->offset) = text;
    return true;
}

static bool take_lines(struct invocation *call, const struct command_option *option,
                       const char *text) {
    (void)option, (void)text;
    return call->targets.shared.native_lines = true;
}

static bool take_stop_timeout(struct invocation *call, const struct command_option *option,
                              const char *text) {
    (void)option;
    uint64_t microseconds;
    if (!parse_duration(text, &microseconds))
        return false;
    call->targets.shared.stop_timeout_ms = (unsigned)MIN(MAX(microseconds / 1000, 1), UINT_MAX);
    return true;
}

static bool refuse_server(struct invocation *call, const struct command_option *option,
                          const char *text) {
    (void)call, (void)option, (void)text;
    return console_error("--connect is not supported: " INSTEAD_OF_A_SERVER);
}

#define SETS_CORE_PATH(field) SETS(take_core_path, const char *, struct core_options, field)

const struct command_option OPTIONS_OF_TARGET[] = {
    {"pid", 0, "PID", "a running JVM; jhsdb-c list shows them", take_process, .kind = OPERAND_PID},
    {"core", 0, "FILE", "its core dump or hs_err file; it may be compressed, or - for a pipe",
     take_core, .kind = OPERAND_FILE},
    {"exe", 0, "FILE", "the core's program, if it has moved", SETS_CORE_PATH(exe),
     .kind = OPERAND_FILE},
    {"sysroot", 0, "DIR", "a copy of the file system that the core came from",
     SETS_CORE_PATH(sysroot), .kind = OPERAND_FOLDER},
    {"lib-path", 0, "DIR:...", "where else to look for the core's libraries, or its moved JDK",
     SETS_CORE_PATH(library_path), .kind = OPERAND_FOLDERS},
    {"lines", 0, NULL, "load all native debug information: files, lines, inlined frames",
     .take = take_lines},
    {"stop-timeout", 0, "T", "how long to wait for a thread that does not stop (default 1s)",
     .take = take_stop_timeout},
    {"connect", 0, "SERVER", NULL, .take = refuse_server},
    {0},
};

bool is_option_of_core(const struct command_option *option) {
    return option->take == take_core || option->take == take_core_path;
}

bool take_targets(struct invocation *call) {
    struct targets *targets = &call->targets;
    struct words *operands = &call->operands;
    enum target_use use = call->command->target;
    for (; use && operands->count && (use == MANY_TARGETS || !targets->list.count);
         operands->count--)
        if (!take_pid(targets, *operands->items++))
            return false;
    if (targets->heap_dump)
        return !targets->list.count || console_error("give only one target");
    if (!targets->list.count && (use == ONE_TARGET || use == ONE_PROCESS))
        return console_error("no target: give %sthe PID of a JVM; jhsdb-c list shows them",
                             use == ONE_TARGET ? "--core FILE, or " : "");
    if (targets->list.count > 1 && use != MANY_TARGETS)
        return console_error("give only one target");
    if (use == ONE_PROCESS && operands->count > call->command->max_operands)
        return console_error("give only one target: '%.80s' is left over", operands->items[0]);
    if (use == ONE_PROCESS && targets->list.items[0].core.path)
        return console_error("%s needs a running JVM, not a core", call->command->name);
    return (use == OPTIONAL_TARGET && !targets->list.count) || apply_shared(targets);
}

bool targets_add_running(struct targets *targets) {
    struct process_list running = {0};
    struct error error;
    bool succeeded = process_list_scan(&running, &error) || console_report(&error);
    for (size_t i = 0; succeeded && i < running.jvms.count; i++)
        succeeded = add_process(targets, running.jvms.items[i].pid);
    process_list_deinit(&running);
    return succeeded && apply_shared(targets) &&
           (targets->list.count ||
            console_error(geteuid()
                              ? "no JVM is visible to this user; run with sudo for those of others"
                              : "no JVM is visible to this user"));
}

static struct debuggee *open_file(struct debuggee_options target, struct crash_log **log,
                                  struct error *error) {
    struct seekable_input input;
    if (!core_input_open(&target.core, &input, error))
        return NULL;
    target.core.input = &input;
    *log = crash_log_open(&input, &target, error);
    struct debuggee *debuggee = *log || error->code ? NULL : debuggee_open(&target, error);
    close(input.fd);
    return debuggee;
}

struct debuggee *target_open(const struct debuggee_options *target, struct crash_log **log) {
    struct error error;
    *log = NULL;
    console_delay_progress();
    struct debuggee *debuggee =
        target->core.path ? open_file(*target, log, &error) : debuggee_open(target, &error);
    console_progress(NULL);
    for (const char *warning; *log && (warning = warnings_take(&(*log)->warnings));)
        console_warning("%s", warning);
    if (debuggee)
        report_warnings(debuggee);
    else if (!*log)
        console_report(&error);
    return debuggee;
}

void report_warnings(struct debuggee *debuggee) {
    for (const char *warning; (warning = debuggee_take_warning(debuggee));)
        console_warning("%s", warning);
}
