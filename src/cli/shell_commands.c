/* The commands of the shell itself. */
#include "cli/batch.h"
#include "cli/command_list.h"
#include "cli/history.h"
#include "commands/framework/arguments.h"
#include "commands/framework/usage.h"

static enum status command_help(const struct invocation *call) {
    if (call->words.count > 2)
        return command_usage(call);
    if (call->words.count == 2) {
        const struct command *command = find_command(AT_PROMPT, call->words.items[1]);
        if (command)
            write_command_help(console_out(), command, AT_PROMPT);
        return status_of(command || unknown_command(AT_PROMPT, call->words.items[1]));
    }
    struct writer *out = console_out();
    write_line(out, "Available commands:");
    size_t position = 0;
    for (const struct command *command; (command = next_command(AT_PROMPT, &position));)
        write_line(out, "  %s %-*s %s", command->name, 36 - (int)strlen(command->name),
                   command->operands ?: "", command->summary);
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
    return show_or_set(call, &call->shell->echo);
}

static enum status command_verbose(const struct invocation *call) {
    return show_or_set(call, &call->shell->verbose);
}

static enum status command_pager(const struct invocation *call) {
    return show_or_set(call, &call->shell->pages);
}

static enum status command_versioncheck(const struct invocation *call) {
    return show_or_set(call, &call->shell->checks_version);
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
    return run_sourced_file(call->shell, expand_home(join_words(call->words, 1, &joined), &path));
}

const struct command SOURCE_COMMAND = {
    .name = "source",
    .offered = AT_PROMPT,
    .operands = "FILE",
    .summary = "run the commands in a file",
    .examples = "source checks.txt\n",
    .operand_kind = OPERAND_FILE,
    .legacy = command_source,
};

const struct command HISTORY_COMMAND = {
    .name = "history",
    .offered = AT_PROMPT,
    .operands = "[-h]",
    .summary = "the commands so far; -h leaves out their numbers",
    .details = "!! repeats the last, !3 that number, !wh the last that starts so, and !$ is the "
               "last word.\n",
    .examples = "history\n"
                "history -h > checks.txt\n",
    .keywords = "-h",
    .options = (const struct command_option[]){{NULL, 'h', .take = take_flag}, {0}},
    .legacy = command_history,
};

const struct command ECHO_COMMAND = {
    .name = "echo",
    .offered = AT_PROMPT,
    .operands = "[true | false]",
    .summary = "repeat each command before its output",
    .examples = "echo true\n",
    .keywords = "true false",
    .legacy = command_echo,
};

const struct command VERBOSE_COMMAND = {
    .name = "verbose",
    .offered = AT_PROMPT,
    .operands = "[true | false]",
    .summary = "imply -v in stack, pstack and jstack",
    .examples = "verbose true\n",
    .keywords = "true false",
    .legacy = command_verbose,
};

const struct command PAGER_COMMAND = {
    .name = "pager",
    .offered = AT_PROMPT,
    .operands = "[true | false]",
    .summary = "stop after each screen of output at the prompt",
    .examples = "pager false\n",
    .keywords = "true false",
    .legacy = command_pager,
};

const struct command VERSIONCHECK_COMMAND = {
    .name = "versioncheck",
    .offered = AT_PROMPT,
    .operands = "[true | false]",
    .summary = "accepted, but any release can be read",
    .examples = "versioncheck false\n",
    .keywords = "true false",
    .legacy = command_versioncheck,
};

const struct command HELP_COMMAND = {
    .name = "help",
    .offered = AT_PROMPT,
    .operands = "[COMMAND]",
    .summary = "list the commands, or explain one",
    .examples = "help stack\n",
    .operand_kind = OPERAND_COMMAND,
    .legacy = command_help,
};
