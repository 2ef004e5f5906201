#include "commands/framework/usage.h"

#include <ctype.h>

#include "compat/clhsdb/synopses.h"

#define HELP_COLUMN 22

void write_usage(struct writer *out, const struct command *command, enum front_end where) {
    static const char *const TARGETS[] = {[NO_TARGET] = "",
                                          [ONE_TARGET] = " TARGET",
                                          [ONE_PROCESS] = " PID",
                                          [OPTIONAL_TARGET] = " [TARGET]",
                                          [MANY_TARGETS] = " TARGET..."};
    bool has_target = where == AS_MODE || command->offered == AT_PROMPT;
    write_format(out, "%s%s%s%s", command->name, has_target ? TARGETS[command->target] : "",
                 command->operands ? " " : "", command->operands ?: "");
}

void write_prompt_usage(struct writer *out, const struct command *command, bool is_clhsdb) {
    const char *operands = is_clhsdb ? clhsdb_operands(command->name) : NULL;
    if (operands)
        write_format(out, "%s%s%s", command->name, *operands ? " " : "", operands);
    else
        write_usage(out, command, AT_PROMPT);
}

void write_option_usage(struct writer *out, const struct command_option *option) {
    if (option->letter)
        write_format(out, "-%c%s", option->letter, option->name ? ", " : "");
    if (option->name)
        write_format(out, "--%s", option->name);
    if (option->value)
        write_format(out, " %s", option->value);
}

void write_sentence(struct writer *out, const char *phrase) {
    write_line(out, "%c%s.", toupper((unsigned char)phrase[0]), phrase + 1);
}

void write_details(struct writer *out, const struct command *command) {
    write_literal(out, command->details ?: "");
    if (command->is_jhsdb_mode)
        write_line(out, "Options for jhsdb's own JVM, such as -J-Xmx4g, are ignored.");
}

static void write_option_help(struct writer *out, const struct command_option *option) {
    if (!option->help)
        return;
    AUTO_WRITER struct writer usage = {0};
    write_literal(&usage, "  ");
    write_option_usage(&usage, option);
    if (usage.size + 2 > HELP_COLUMN) {
        write_line(out, "%s", writer_string(&usage));
        usage.size = 0;
    }
    write_line(out, "%-*s%s", HELP_COLUMN, writer_string(&usage), option->help);
}

#define TARGET_HEADING "TARGET is PID, --pid PID or --core FILE, with these options:"

void write_target_help(struct writer *out) {
    write_line(out, TARGET_HEADING);
    for (const struct command_option *option = OPTIONS_OF_TARGET; option->take; option++)
        write_option_help(out, option);
}

static void write_examples(struct writer *out, const char *lines) {
    if (!lines)
        return;
    write_line(out, strchr(lines, '\n')[1] ? "Examples:" : "Example:");
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        write_line(out, "  %.*s", (int)(end - lines), lines);
}

void write_command_help(struct writer *out, const struct command *command, enum front_end where) {
    const char *gap = where == AS_MODE ? "\n" : "";
    write_literal(out, where == AS_MODE ? "Usage: jhsdb-c " : "");
    write_usage(out, command, where);
    if (where == AS_MODE) {
        write_literal(out, "\n");
        write_sentence(out, command->summary);
    } else {
        write_line(out, ": %s", command->summary);
    }
    write_literal(out, gap);
    struct option_list list;
    list_options(command, where, &list);
    for (size_t i = 0; i < list.count; i++) {
        if (i == list.own_count && i + 1 < list.count && command->target != ONE_PROCESS) {
            write_literal(out, i ? gap : "");
            write_line(out, TARGET_HEADING);
        }
        write_option_help(out, &list.items[i]);
    }
    write_literal(out, gap);
    write_details(out, command);
    write_literal(out, command->details || command->is_jhsdb_mode ? gap : "");
    write_examples(out, where == AS_MODE ? command->mode_examples : command->examples);
}

void write_prompt_help(struct writer *out, const struct command *command, bool is_clhsdb) {
    if (is_clhsdb) {
        write_literal(out, "Usage: ");
        write_prompt_usage(out, command, true);
        write_literal(out, "\n");
    }
    write_command_help(out, command, AT_PROMPT);
}
