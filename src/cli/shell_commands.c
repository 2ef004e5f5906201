/* The commands of the shell itself. */
#include "cli/arguments.h"
#include "cli/batch.h"
#include "cli/commands.h"
#include "cli/history.h"

static enum status command_help(const struct invocation *call) {
    if (call->words.count > 2)
        return command_usage(call);
    if (call->words.count == 2) {
        const struct command *command = find_command(call->words.items[1]);
        return command ? explain_command(command) : unknown_command(call->words.items[1]);
    }
    struct writer *out = console_out();
    write_line(out, "Available commands:");
    for (const struct command *command = NULL; (command = next_command(command));)
        write_line(out, "  %s %-*s %s", command->name, 36 - (int)strlen(command->name),
                   command->operands, command->summary);
    write_literal(out,
                  "End a command with > FILE or >> FILE to write or append its results there.\n"
                  "Examples:\n"
                  "  stack --thread main -v\n"
                  "  findpc 0x00007f3a0d8a1c40\n"
                  "  help stack\n");
    return STATUS_OK;
}

static enum status show_or_set(const struct invocation *call, bool *setting) {
    int position;
    if (call->words.count > 2)
        return command_usage(call);
    if (call->words.count == 1)
        write_line(console_out(), "%s is %s", call->command->name, *setting ? "true" : "false");
    else if (parse_choice(call->words.items[1], call->command->name, "true|false", &position))
        *setting = position == 0;
    else
        return STATUS_FAILED;
    return STATUS_OK;
}

static enum status command_echo(const struct invocation *call) {
    return show_or_set(call, &call->session->echo);
}

static enum status command_verbose(const struct invocation *call) {
    return show_or_set(call, &call->session->verbose);
}

static enum status command_pager(const struct invocation *call) {
    return show_or_set(call, &call->session->pages);
}

static enum status command_versioncheck(const struct invocation *call) {
    return show_or_set(call, &call->session->checks_version);
}

static enum status command_history(const struct invocation *call) {
    if (call->words.count > 2 || (call->words.count == 2 && !is_word(call->words.items[1], "-h")))
        return command_usage(call);
    write_command_history(console_out(), call->words.count == 1);
    return STATUS_OK;
}

static enum status command_source(const struct invocation *call) {
    if (call->words.count == 1)
        return command_usage(call);
    AUTO_WRITER struct writer joined = {0};
    AUTO_WRITER struct writer path = {0};
    return run_sourced_file(call->session, expand_home(join_words(call->words, 1, &joined), &path));
}

const struct command SHELL_COMMANDS[] = {
    {"source", "FILE", "run the commands in a file", "Example:\n  source checks.txt\n",
     command_source, NEEDS_NOTHING, OPERAND_FILE, ""},
    {"history", "[-h]", "the commands so far; -h leaves out their numbers",
     "!! repeats the last, !3 that number, !wh the last that starts so, and !$ is the last word.\n"
     "Examples:\n  history\n  history -h > checks.txt\n",
     command_history, NEEDS_NOTHING, OPERAND_OTHER, "-h"},
    {"echo", "[true | false]", "repeat each command before its output", "Example:\n  echo true\n",
     command_echo, NEEDS_NOTHING, OPERAND_OTHER, "true false"},
    {"verbose", "[true | false]", "imply -v in stack, pstack and jstack",
     "Example:\n  verbose true\n", command_verbose, NEEDS_NOTHING, OPERAND_OTHER, "true false"},
    {"pager", "[true | false]", "stop after each screen of output at the prompt",
     "Example:\n  pager false\n", command_pager, NEEDS_NOTHING, OPERAND_OTHER, "true false"},
    {"versioncheck", "[true | false]", "accepted, but any release can be read",
     "Example:\n  versioncheck false\n", command_versioncheck, NEEDS_NOTHING, OPERAND_OTHER,
     "true false"},
    {"help", "[COMMAND]", "list the commands, or explain one", "Example:\n  help stack\n",
     command_help, NEEDS_NOTHING, OPERAND_COMMAND, ""},
    {0},
};
