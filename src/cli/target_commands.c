/* The commands that change the shell. */
#include "commands/framework/command.h"
#include "commands/framework/targets.h"

static enum status command_attach(const struct invocation *call) {
    AUTO_TARGETS struct targets targets = {0};
    struct words operands = call->words;
    /* No shell has seen these paths. */
    for (int i = 1; i < operands.count; i++) {
        AUTO_WRITER struct writer path = {0};
        operands.items[i] =
            (char *)arena_string(&call->shell->paths, expand_home(operands.items[i], &path));
    }
    if (!targets_parse_options(&targets, &operands))
        return STATUS_FAILED;
    uint64_t pid;
    if (operands.count == 2 && !read_number(operands.items[0], 10, &pid)) {
        if (!targets_take_core(&targets, operands.items[0], operands.items[1]))
            return STATUS_FAILED;
        operands.count = 0;
    }
    if (!targets_take_one(&targets, &operands))
        return STATUS_FAILED;
    if (operands.count)
        return command_usage(call);
    return status_of(shell_attach(call->shell, targets.list.items[0]));
}

static enum status command_detach(const struct invocation *call) {
    int pid = debuggee_summary(call->shell->debuggee)->pid;
    shell_detach(call->shell);
    if (call->shell->source == SOURCE_TERMINAL && !shell_is_core(call->shell))
        console_note("Detached from JVM %d, which is running.", pid);
    return STATUS_OK;
}

static enum status command_reattach(const struct invocation *call) {
    if (!call->shell->has_target)
        return status_of(console_error("no JVM has been attached yet: type attach PID"));
    return status_of(shell_attach(call->shell, call->shell->target));
}

static enum status command_pause(const struct invocation *call) {
    return status_of(shell_pause(call->shell));
}

static enum status command_resume(const struct invocation *call) {
    shell_resume(call->shell);
    return STATUS_OK;
}

static enum status command_forget(const struct invocation *call) {
    address_guard_clear(&call->shell->addresses);
    return STATUS_OK;
}

static enum status command_quit(const struct invocation *call) {
    call->shell->quit = true;
    return STATUS_OK;
}

const struct command ATTACH_COMMAND = {
    .name = "attach",
    .offered = AT_PROMPT,
    .operands = "TARGET",
    .summary = "leave this JVM for another, or for a core",
    .details = TARGET_HELP,
    .examples = "attach 4242\n"
                "attach --core core.4242\n"
                "attach /opt/jdk/bin/java core.4242\n",
    .operand_kind = OPERAND_FILE,
    .legacy = command_attach,
};

const struct command DETACH_COMMAND = {
    .name = "detach",
    .offered = AT_PROMPT,
    .summary = "release the JVM and leave it",
    .examples = "detach\n",
    .need = NEEDS_JVM,
    .legacy = command_detach,
};

const struct command REATTACH_COMMAND = {
    .name = "reattach",
    .offered = AT_PROMPT,
    .summary = "attach to the last JVM afresh",
    .examples = "reattach\n",
    .legacy = command_reattach,
};

const struct command RESUME_COMMAND = {
    .name = "resume",
    .offered = AT_PROMPT,
    .summary = "let the JVM run; each command then stops it briefly",
    .details = "An address that was printed before a collection is then refused as stale.\n",
    .examples = "resume\n",
    .need = NEEDS_JVM,
    .legacy = command_resume,
};

const struct command PAUSE_COMMAND = {
    .name = "pause",
    .offered = AT_PROMPT,
    .summary = "hold the JVM stopped until resume",
    .details = "Addresses that are printed meanwhile stay valid, but the JVM serves nobody.\n",
    .examples = "pause\n",
    .need = NEEDS_JVM,
    .legacy = command_pause,
};

const struct command FORGET_COMMAND = {
    .name = "forget",
    .offered = AT_PROMPT,
    .summary = "accept stale addresses, for whatever is there now",
    .details = "It forgets which addresses have been printed so far.\n",
    .examples = "forget\n",
    .legacy = command_forget,
};

const struct command QUIT_COMMAND = {
    .name = "quit",
    .offered = AT_PROMPT,
    .summary = "release the JVM and exit, as Ctrl-D does",
    .examples = "quit\n",
    .legacy = command_quit,
};

const struct command EXIT_COMMAND = {
    .name = "exit",
    .offered = AT_PROMPT,
    .summary = "the same as quit",
    .examples = "exit\n",
    .legacy = command_quit,
};
