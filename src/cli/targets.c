#include "cli/targets.h"

#include <limits.h>

#include "cli/console.h"
#include "cli/signals.h"
#include "target/process_list.h"

void targets_deinit(struct targets *targets) {
    free(targets->list.items);
}

static bool add_process(struct targets *targets, int pid) {
    for (size_t i = 0; i < targets->list.count; i++)
        if (targets->list.items[i].pid == pid)
            return true;
    struct debuggee_options *target = ARRAY_PUSH(&targets->list);
    if (!target)
        return console_error("out of memory");
    *target = (struct debuggee_options){.pid = pid, .cancel = signals_cancel_flag()};
    return true;
}

static bool take_pid(struct targets *targets, const char *text) {
    uint64_t pid;
    return parse_positive(text, "process id", INT_MAX, &pid) && add_process(targets, (int)pid);
}

bool is_target_option(int option) {
    return option == OPTION_PID;
}

bool targets_take_option(struct targets *targets, int option, const char *value) {
    return option == OPTION_PID && take_pid(targets, value);
}

bool targets_take_all(struct targets *targets, struct words operands) {
    for (int i = 0; i < operands.count; i++)
        if (!take_pid(targets, operands.items[i]))
            return false;
    return true;
}

bool targets_take_one(struct targets *targets, struct words *operands) {
    if (targets->list.count)
        return targets->list.count == 1 || console_error("give only one target");
    if (!operands->count)
        return console_error("no target: give the PID of a JVM; jhsdb-c list shows them");
    operands->count--;
    return take_pid(targets, *operands->items++);
}

bool targets_add_running(struct targets *targets) {
    struct process_list running = {0};
    struct error error;
    bool succeeded = process_list_scan(&running, &error) || console_report(&error);
    for (size_t i = 0; succeeded && i < running.jvms.count; i++)
        succeeded = add_process(targets, running.jvms.items[i].pid);
    process_list_deinit(&running);
    return succeeded && (targets->list.count || console_error("no JVM is visible to this user"));
}

struct debuggee *target_open(const struct debuggee_options *target) {
    struct error error;
    struct debuggee *debuggee = debuggee_open(target, &error);
    if (debuggee)
        report_warnings(debuggee);
    else
        console_report(&error);
    return debuggee;
}

void report_warnings(struct debuggee *debuggee) {
    for (const char *warning; (warning = debuggee_take_warning(debuggee));)
        console_warning("%s", warning);
}
