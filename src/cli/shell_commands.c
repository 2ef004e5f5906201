/* The commands of the shell itself. */
#include "cli/commands.h"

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
    write_literal(out, "Examples:\n"
                       "  stack --thread main -v\n"
                       "  findpc 0x00007f3a0d8a1c40\n"
                       "  help stack\n");
    return STATUS_OK;
}

const struct command SHELL_COMMANDS[] = {
    {"help", "[COMMAND]", "list the commands, or explain one", "Example:\n  help stack\n",
     command_help, NEEDS_NOTHING, OPERAND_COMMAND, ""},
    {0},
};
