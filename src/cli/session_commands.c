/* The commands that change the session. */
#include "cli/commands.h"
#include "cli/targets.h"

static enum status command_attach(const struct invocation *call) {
    AUTO_TARGETS struct targets targets = {0};
    struct words operands = call->words;
    /* No shell has seen these paths. */
    for (int i = 1; i < operands.count; i++) {
        AUTO_WRITER struct writer path = {0};
        operands.items[i] =
            (char *)arena_string(&call->session->paths, expand_home(operands.items[i], &path));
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
    return status_of(session_attach(call->session, targets.list.items[0]));
}

static enum status command_detach(const struct invocation *call) {
    int pid = debuggee_summary(call->session->debuggee)->pid;
    session_detach(call->session);
    if (call->session->source == SOURCE_TERMINAL && !session_is_core(call->session))
        console_note("Detached from JVM %d, which is running.", pid);
    return STATUS_OK;
}

static enum status command_reattach(const struct invocation *call) {
    if (!call->session->has_target)
        return status_of(console_error("no JVM has been attached yet: type attach PID"));
    return status_of(session_attach(call->session, call->session->target));
}

static enum status command_pause(const struct invocation *call) {
    return status_of(session_pause(call->session));
}

static enum status command_resume(const struct invocation *call) {
    session_resume(call->session);
    return STATUS_OK;
}

static enum status command_forget(const struct invocation *call) {
    address_guard_clear(&call->session->addresses);
    return STATUS_OK;
}

static enum status command_quit(const struct invocation *call) {
    call->session->quit = true;
    return STATUS_OK;
}

const struct command SESSION_COMMANDS[] = {
    {"attach", "TARGET", "leave this JVM for another, or for a core",
     TARGET_HELP
     "Examples:\n  attach 4242\n  attach --core core.4242\n  attach /opt/jdk/bin/java core.4242\n",
     command_attach, NEEDS_NOTHING, OPERAND_FILE, ""},
    {"detach", "", "release the JVM and leave it", "Example:\n  detach\n", command_detach,
     NEEDS_JVM, OPERAND_OTHER, ""},
    {"reattach", "", "attach to the last JVM afresh", "Example:\n  reattach\n", command_reattach,
     NEEDS_NOTHING, OPERAND_OTHER, ""},
    {"resume", "", "let the JVM run; each command then stops it briefly",
     "An address that was printed before a collection is then refused as stale.\n"
     "Example:\n  resume\n",
     command_resume, NEEDS_JVM, OPERAND_OTHER, ""},
    {"pause", "", "hold the JVM stopped until resume",
     "Addresses that are printed meanwhile stay valid, but the JVM serves nobody.\n"
     "Example:\n  pause\n",
     command_pause, NEEDS_JVM, OPERAND_OTHER, ""},
    {"forget", "", "accept stale addresses, for whatever is there now",
     "It forgets which addresses have been printed so far.\nExample:\n  forget\n", command_forget,
     NEEDS_NOTHING, OPERAND_OTHER, ""},
    {"quit", "", "release the JVM and exit, as Ctrl-D does", "Example:\n  quit\n", command_quit,
     NEEDS_NOTHING, OPERAND_OTHER, ""},
    {"exit", "", "the same as quit", "Example:\n  exit\n", command_quit, NEEDS_NOTHING,
     OPERAND_OTHER, ""},
    {0},
};
