#include "cli/reference.h"

#include "cli/command_list.h"
#include "commands/framework/usage.h"
#include "commands/io/line_input.h"
#include "jhsdb/jhsdb.h"

void write_program_help(struct writer *out) {
    write_literal(out, "Usage: jhsdb-c COMMAND [ARGUMENT]...\n"
                       "Inspect a HotSpot JVM from outside it, running or from a core.\n\n");
    size_t position = 0;
    for (const struct command *mode; (mode = next_command(AS_MODE, &position));) {
        write_literal(out, "  ");
        write_usage(out, mode, AS_MODE);
        write_literal(out, "\n      ");
        write_sentence(out, mode->summary);
    }
    write_literal(out, "\n");
    write_target_help(out);
    write_literal(out, "\nFor more options and examples: jhsdb-c COMMAND --help\n"
                       "For a log of what is probed, chosen and retried: add --debug\n"
                       "For the version: jhsdb-c --version\n"
                       "Exit status: 0 success, 1 failure, 2 wrong usage, 3 an incomplete stack "
                       "with --strict.\n");
}

/* They end with NULL. */
static void write_fields(struct writer *out, const char *const *fields) {
    for (; *fields; fields++) {
        write_literal(out, *fields);
        write_literal(out, fields[1] ? "\t" : "\n");
    }
}

static void write_option_completions(struct writer *out, const struct command_option *option) {
    static const char *const KINDS[OPERAND_KIND_COUNT] = {[OPERAND_CHOICE] = "choice",
                                                          [OPERAND_FILE] = "file",
                                                          [OPERAND_FOLDER] = "folder",
                                                          [OPERAND_FOLDERS] = "folders",
                                                          [OPERAND_PID] = "pid"};
    const char *kind = option->value ? KINDS[option->kind] ?: "text" : "flag";
    const char *spellings[] = {option->letter ? (char[]){option->letter, '\0'} : NULL,
                               option->name};
    for (size_t i = 0; option->help && i < COUNT_OF(spellings); i++) {
        if (!spellings[i])
            continue;
        write_literal(out, i ? "--" : "-");
        write_fields(
            out, (const char *[]){spellings[i], kind, option->value ?: "-", option->help, NULL});
    }
}

void write_completions(struct writer *out, const struct command *mode) {
    if (!mode) {
        for (size_t position = 0; (mode = next_command(AS_MODE, &position));)
            write_fields(out, (const char *[]){mode->name, mode->summary, NULL});
        return;
    }
    write_line(out, mode->target == NO_TARGET      ? "none"
                    : mode->target == MANY_TARGETS ? "many"
                                                   : "one");
    struct option_list list;
    list_options(mode, AS_MODE, &list);
    for (size_t i = 0; i < list.count; i++)
        write_option_completions(out, &list.items[i]);
}

/* Takes the text out of `line`, and writes it as lines of roff that have no requests in them. */
static void write_roff(struct writer *out, struct writer *line) {
    const char *text = writer_string(line);
    for (const char *next = text; *next; next++) {
        if (*next == '.' && (next == text || next[-1] == '\n'))
            write_literal(out, "\\&");
        if (*next == '-' || *next == '\\' || *next == '\'')
            write_literal(out, *next == '-' ? "\\-" : *next == '\\' ? "\\e" : "\\(aq");
        else
            write_bytes(out, next, 1);
    }
    line->size = 0;
}

static void write_man_option(struct writer *out, const struct command_option *option) {
    if (!option->help)
        return;
    AUTO_WRITER struct writer text = {0};
    write_literal(out, ".TP\n\\fB");
    write_option_usage(&text, option);
    write_roff(out, &text);
    write_literal(out, "\\fR\n");
    write_sentence(&text, option->help);
    write_roff(out, &text);
}

static void write_man_command(struct writer *out, const struct command *command,
                              enum front_end where) {
    AUTO_WRITER struct writer text = {0};
    write_literal(out, where == AS_MODE ? ".SS " : ".TP\n\\fB");
    write_usage(&text, command, where);
    write_roff(out, &text);
    write_literal(out, "\\fR\n");
    if (where == AT_PROMPT && command->offered == EVERYWHERE) {
        write_line(out, "As the mode of that name, on the current JVM.");
        return;
    }
    write_sentence(&text, command->summary);
    write_details(&text, command);
    write_roff(out, &text);
    struct option_list list;
    list_options(command, where, &list);
    write_literal(out, where == AT_PROMPT ? ".RS\n" : "");
    for (size_t i = 0; i < list.own_count; i++)
        if (where == AS_MODE || !is_format_option(&list.items[i]))
            write_man_option(out, &list.items[i]);
    write_literal(out, where == AT_PROMPT ? ".RE\n" : "");
}

bool write_man_page(struct writer *out, const char *template_path) {
    AUTO_LINES struct lines lines = {0};
    if (!lines_add_file(&lines, template_path))
        return false;
    for (size_t i = 0; i < lines.list.count; i++) {
        const char *line = lines.list.items[i].text;
        enum front_end where = is_word(line, "@MODES@") ? AS_MODE : AT_PROMPT;
        const struct command *command;
        if (is_word(line, "@TARGET_OPTIONS@"))
            for (const struct command_option *option = OPTIONS_OF_TARGET; option->take; option++)
                write_man_option(out, option);
        else if (where == AS_MODE || is_word(line, "@COMMANDS@"))
            for (size_t position = 0; (command = next_command(where, &position));)
                write_man_command(out, command, where);
        else if (is_word(line, "@TITLE@"))
            write_line(out,
                       ".TH JHSDB\\-C 1 \"\" \"jhsdb\\-c " JHSDB_VERSION "\" \"User Commands\"");
        else
            write_line(out, "%s", line);
    }
    return true;
}
