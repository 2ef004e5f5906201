/* The commands that choose the JVM, hold it and leave it. */
#include "commands/framework/command.h"

/* clhsdb also names a core as EXECUTABLE CORE. */
static bool parse_target(struct invocation *call) {
    struct words *operands = &call->operands;
    uint64_t pid;
    for (int i = 0; i < operands->count; i++)
        operands->items[i] = (char *)expand_home(call->arena, operands->items[i]);
    if (operands->count == 2 && !read_number(operands->items[0], 10, &pid)) {
        operands->count = 0;
        if (!targets_take_core(&call->targets, operands->items[0], operands->items[1]))
            return false;
    }
    return take_targets(call) && (!operands->count || usage_error(call));
}

static bool run_attach(struct invocation *call, void *result) {
    (void)result;
    return shell_attach(call->shell, call->targets.list.items[0]);
}

static bool run_detach(struct invocation *call, void *result) {
    (void)result;
    int pid = call->shell->target.pid;
    shell_detach(call->shell);
    if (call->shell->source == SOURCE_TERMINAL && !shell_is_core(call->shell))
        console_note("Detached from JVM %d, which is running.", pid);
    return true;
}

static bool run_reattach(struct invocation *call, void *result) {
    (void)result;
    if (!call->shell->has_target)
        return console_error("no JVM has been attached yet: type attach PID");
    return shell_attach(call->shell, call->shell->target);
}

static bool run_pause(struct invocation *call, void *result) {
    (void)result;
    return shell_pause(call->shell);
}

static bool run_resume(struct invocation *call, void *result) {
    (void)result;
    shell_resume(call->shell);
    return true;
}

static bool run_forget(struct invocation *call, void *result) {
    (void)result;
    address_guard_clear(&call->shell->addresses);
    return true;
}

static bool run_quit(struct invocation *call, void *result) {
    (void)result;
    call->shell->quit = true;
    return true;
}

const struct command ATTACH_COMMAND = {
    .name = "attach",
    .offered = AT_PROMPT,
    .target = ONE_TARGET,
    .summary = "leave this JVM for another, or for a core",
    .examples = "attach 4242\n"
                "attach --core core.4242\n"
                "attach /opt/jdk/bin/java core.4242\n",
    .operand_kind = OPERAND_FILE,
    .max_operands = ANY_NUMBER,
    .parse = parse_target,
    .run = run_attach,
};

const struct command DETACH_COMMAND = {
    .name = "detach",
    .offered = AT_PROMPT,
    .summary = "release the JVM and leave it",
    .examples = "detach\n",
    .need = NEEDS_JVM,
    .reads_hs_err = true,
    .run = run_detach,
};

const struct command REATTACH_COMMAND = {
    .name = "reattach",
    .offered = AT_PROMPT,
    .summary = "attach to the last JVM afresh",
    .examples = "reattach\n",
    .run = run_reattach,
};

const struct command RESUME_COMMAND = {
    .name = "resume",
    .offered = AT_PROMPT,
    .summary = "let the JVM run; each command then stops it briefly",
    .details = "An address that was printed before a collection is then refused as stale.\n",
    .examples = "resume\n",
    .need = NEEDS_JVM,
    .run = run_resume,
};

const struct command PAUSE_COMMAND = {
    .name = "pause",
    .offered = AT_PROMPT,
    .summary = "hold the JVM stopped until resume",
    .details = "Addresses that are printed meanwhile stay valid, but the JVM serves nobody.\n",
    .examples = "pause\n",
    .need = NEEDS_JVM,
    .run = run_pause,
};

const struct command FORGET_COMMAND = {
    .name = "forget",
    .offered = AT_PROMPT,
    .summary = "accept stale addresses, for whatever is there now",
    .details = "It forgets which addresses have been printed so far.\n",
    .examples = "forget\n",
    .run = run_forget,
};

const struct command QUIT_COMMAND = {
    .name = "quit",
    .offered = AT_PROMPT,
    .summary = "release the JVM and exit, as Ctrl-D does",
    .examples = "quit\n",
    .run = run_quit,
};

const struct command EXIT_COMMAND = {
    .name = "exit",
    .offered = AT_PROMPT,
    .summary = "the same as quit",
    .examples = "exit\n",
    .run = run_quit,
};
