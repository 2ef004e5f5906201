#include "cli/commands.h"

#include "cli/stack_report.h"

#define THREAD_HELP "A thread is a name, a kernel id (nid), a Java id such as #12, or a tid.\n"
#define RANGE_OPERANDS "ADDRESS[/COUNT] | BEGIN,END"

static enum status command_help(const struct invocation *call);

const struct command COMMANDS[] = {
    {"stack", "[OPTION]...", "mixed Java and native stacks",
     STACK_OPTIONS_HELP "The JVM runs between the dumps of --count, even if it is paused.\n"
                        "Examples:\n"
                        "  stack --group\n"
                        "  stack --thread main --thread \"Reference Handler\" -v\n",
     command_stack, NEEDS_INSTANT, OPERAND_OTHER,
     "--count --format --group --interval --strict --thread --unwinder --verbose"},
    {"pstack", "[-v]", "mixed stacks, in jhsdb's format",
     "-v adds each Java frame's Method*.\nExample:\n  pstack -v\n", command_pstack, NEEDS_INSTANT,
     OPERAND_OTHER, "-v"},
    {"jstack", "[-v]", "Java stacks, in jhsdb's format",
     "-v adds each frame's pc and Method*, which findpc accepts.\nExample:\n  jstack -v\n",
     command_jstack, NEEDS_INSTANT, OPERAND_OTHER, "-v"},
    {"where", "[-a | THREAD]", "the Java stack of one thread, or of all",
     THREAD_HELP "Examples:\n  where main\n  where Reference Handler\n  where -a\n", command_where,
     NEEDS_INSTANT, OPERAND_THREAD, "-a"},
    {"threads", "", "each Java thread's id, name, state and stack bounds", "Example:\n  threads\n",
     command_threads, NEEDS_INSTANT, OPERAND_OTHER, ""},
    {"thread", "-a | THREAD", "one Java thread's JavaThread*, state and stack bounds",
     THREAD_HELP "Examples:\n  thread main\n  thread 4243\n", command_thread, NEEDS_INSTANT,
     OPERAND_THREAD, "-a"},
    {"findpc", "ADDRESS...", "what each address is",
     "Addresses are hexadecimal, with or without 0x.\nExample:\n  findpc 0x00007f3a0d8a1c40\n",
     command_findpc, NEEDS_INSTANT, OPERAND_OTHER, ""},
    {"whatis", "ADDRESS...", "the same as findpc", "Example:\n  whatis 7f3a0d8a1c40\n",
     command_findpc, NEEDS_INSTANT, OPERAND_OTHER, ""},
    {"findsym", "NAME", "the address of a native symbol or a VM flag",
     "Examples:\n  findsym JVM_Sleep\n  findsym MaxJNILocalCapacity\n", command_findsym, NEEDS_JVM,
     OPERAND_OTHER, ""},
    {"examine", RANGE_OPERANDS, "words of memory, three to a line",
     "COUNT is decimal, and END is not included.\n"
     "Examples:\n  examine 0x7f3a1402a940/6\n  examine 0x7f3a1402a940,0x7f3a1402a970\n",
     command_examine, NEEDS_INSTANT, OPERAND_OTHER, ""},
    {"mem", "[-v] " RANGE_OPERANDS, "words of memory, one to a line",
     "-v says what each word points to.\nExample:\n  mem -v 0x7f3a1831e900/30\n", command_mem,
     NEEDS_INSTANT, OPERAND_OTHER, "-v"},
    {"attach", "TARGET", "leave this JVM for another, or for a core",
     "Examples:\n  attach 4242\n  attach --core core.4242\n  attach /opt/jdk/bin/java core.4242\n",
     command_attach, NEEDS_NOTHING, OPERAND_OTHER, ""},
    {"detach", "", "release the JVM and leave it", "Example:\n  detach\n", command_detach,
     NEEDS_JVM, OPERAND_OTHER, ""},
    {"reattach", "", "attach to the last JVM afresh", "Example:\n  reattach\n", command_reattach,
     NEEDS_NOTHING, OPERAND_OTHER, ""},
    {"resume", "", "let the JVM run; each command then stops it briefly",
     "Addresses that earlier commands showed may go stale.\nExample:\n  resume\n", command_resume,
     NEEDS_JVM, OPERAND_OTHER, ""},
    {"pause", "", "hold the JVM stopped until resume", "Example:\n  pause\n", command_pause,
     NEEDS_JVM, OPERAND_OTHER, ""},
    {"echo", "[true | false]", "repeat each command before its output", "Example:\n  echo true\n",
     command_echo, NEEDS_NOTHING, OPERAND_OTHER, "true false"},
    {"verbose", "[true | false]", "imply -v in stack, pstack and jstack",
     "Example:\n  verbose true\n", command_verbose, NEEDS_NOTHING, OPERAND_OTHER, "true false"},
    {"help", "[COMMAND]", "list the commands, or explain one", "Example:\n  help stack\n",
     command_help, NEEDS_NOTHING, OPERAND_COMMAND, ""},
    {"quit", "", "release the JVM and exit, as Ctrl-D does", "Example:\n  quit\n", command_quit,
     NEEDS_NOTHING, OPERAND_OTHER, ""},
    {"exit", "", "the same as quit", "Example:\n  exit\n", command_quit, NEEDS_NOTHING,
     OPERAND_OTHER, ""},
    {0},
};

const struct command *find_command(const char *line) {
    const char *name = line + strspn(line, BLANKS);
    size_t length = strcspn(name, BLANKS);
    for (const struct command *command = COMMANDS; command->name; command++)
        if (strlen(command->name) == length && strncasecmp(command->name, name, length) == 0)
            return command;
    return NULL;
}

enum status command_usage(const struct invocation *call) {
    const struct command *command = call->command;
    return status_of(console_error("usage: %s%s%s", command->name, *command->operands ? " " : "",
                                   command->operands));
}

static enum status unknown_command(const char *name) {
    return status_of(console_error("unrecognized command '%.80s'; try help", name));
}

static enum status explain(const struct command *command) {
    write_line(console_out(), "%s%s%s: %s", command->name, *command->operands ? " " : "",
               command->operands, command->summary);
    write_literal(console_out(), command->details);
    return STATUS_OK;
}

static enum status command_help(const struct invocation *call) {
    if (call->words.count > 2)
        return command_usage(call);
    if (call->words.count == 2) {
        const struct command *command = find_command(call->words.items[1]);
        return command ? explain(command) : unknown_command(call->words.items[1]);
    }
    struct writer *out = console_out();
    write_line(out, "Available commands:");
    for (const struct command *command = COMMANDS; command->name; command++)
        write_line(out, "  %s %-*s %s", command->name, 36 - (int)strlen(command->name),
                   command->operands, command->summary);
    write_literal(out, "Examples:\n"
                       "  stack --thread main -v\n"
                       "  findpc 0x00007f3a0d8a1c40\n"
                       "  help stack\n");
    return STATUS_OK;
}

static enum status dispatch(struct session *session, const char *line, struct words words) {
    if (!words.count)
        return STATUS_OK;
    if (session->echo) {
        write_literal(console_out(), "+ ");
        write_line(console_out(), "%s", line + strspn(line, BLANKS));
    }
    struct invocation call = {session, find_command(words.items[0]), words};
    if (!call.command)
        return unknown_command(words.items[0]);
    if (asks_for_help(words))
        return explain(call.command);
    if (!*call.command->operands && words.count > 1)
        return command_usage(&call);
    if (call.command->need != NEEDS_NOTHING && !session->debuggee)
        return status_of(console_error("%s needs a JVM: type attach PID", call.command->name));
    return call.command->run(&call);
}

enum status run_command(struct session *session, const char *line) {
    struct arena arena = {0};
    struct words words;
    enum status status =
        split_words(line, &arena, &words) ? dispatch(session, line, words) : STATUS_FAILED;
    arena_clear(&arena);
    return status;
}
