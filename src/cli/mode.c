#include "cli/mode.h"

#include "compat/banner.h"

static enum status open_and_execute(struct invocation *call) {
    const struct command *command = call->command;
    if (call->targets.list.count && command->target != MANY_TARGETS &&
        command->need != NEEDS_NOTHING) {
        if (!shell_attach(call->shell, call->targets.list.items[0]))
            return STATUS_FAILED;
        if (command->is_jhsdb_mode && call->format == FORMAT_TEXT && call->shell->debuggee)
            write_jhsdb_banner(console_out(), debuggee_summary(call->shell->debuggee),
                               &call->shell->target.core);
    }
    return execute(call);
}

enum status run_mode(const struct command *command, struct words arguments) {
    struct arena arena = {0};
    struct shell shell = {.source = SOURCE_ARGUMENTS};
    struct invocation call = {command, AS_MODE, &shell, .arena = &arena};
    enum status status =
        parse_invocation(&call, arguments) ? open_and_execute(&call) : call.status ?: STATUS_USAGE;
    shell_end(&shell);
    targets_deinit(&call.targets);
    arena_clear(&arena);
    return status;
}
