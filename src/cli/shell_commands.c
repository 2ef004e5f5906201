/* The commands of the prompt itself. */
#include "cli/batch.h"
#include "cli/command_list.h"
#include "commands/framework/usage.h"
#include "render/json/json.h"

#define SUMMARY_COLUMN 37

struct help_topic {
    const struct command *command; /* NULL for the list */
    bool is_clhsdb;
};

static bool choose_topic(struct invocation *call, void *result) {
    struct help_topic *topic = result;
    const char *name = call->operands.items[0];
    topic->is_clhsdb = call->shell->is_clhsdb;
    return !name || (topic->command = find_command(AT_PROMPT, name)) ||
           unknown_command(AT_PROMPT, name);
}

static void render_help(struct writer *out, const void *result) {
    const struct help_topic *topic = result;
    if (topic->command) {
        write_prompt_help(out, topic->command, topic->is_clhsdb);
        return;
    }
    write_line(out, "Available commands:");
    size_t position = 0;
    for (const struct command *command; (command = next_command(AT_PROMPT, &position));) {
        AUTO_WRITER struct writer usage = {0};
        write_prompt_usage(&usage, command, topic->is_clhsdb);
        if (topic->is_clhsdb)
            write_line(out, "  %s", writer_string(&usage));
        else
            write_line(out, "  %-*s %s", SUMMARY_COLUMN, writer_string(&usage), command->summary);
    }
    write_literal(out,
                  "End a command with > FILE or >> FILE to write or append its results there.\n"
                  "Each that reports data takes --format json. After any, --debug turns on a log.\n"
                  "Examples:\n"
                  "  stack --thread main -v\n"
                  "  findpc 0x00007f3a0d8a1c40\n"
                  "  help stack\n");
}

const struct command HELP_COMMAND = {
    .name = "help",
    .offered = AT_PROMPT,
    .operands = "[COMMAND]",
    .summary = "list the commands, or explain one",
    .examples = "help stack\n",
    .max_operands = 1,
    .operand_kind = OPERAND_COMMAND,
    .run = choose_topic,
    .result_size = sizeof(struct help_topic),
    .render = {[FORMAT_TEXT] = render_help},
};

struct setting {
    const char *name;
    bool value;
};

/* The command's options are the offset of its setting in the shell. */
static bool show_or_set(struct invocation *call, void *result) {
    (void)result;
    bool *setting = (bool *)((char *)call->shell + *(const size_t *)call->options);
    if (!call->operands.count)
        return emit(call, &(struct setting){call->command->name, *setting});
    const char *word = call->operands.items[0];
    if (call->shell->is_clhsdb && strcasecmp(word, "true") != 0 && strcasecmp(word, "false") != 0)
        return usage_error(call);
    int position;
    if (!parse_choice(word, call->command->name, "true|false", &position))
        return false;
    *setting = position == 0;
    return true;
}

static void render_setting_text(struct writer *out, const void *part) {
    const struct setting *setting = part;
    write_line(out, "%s is %s", setting->name, setting->value ? "true" : "false");
}

static void render_setting_json(struct writer *out, const void *part) {
    const struct setting *setting = part;
    JSON_RECORD (json, out) {
        json_string(json, "name", setting->name);
        json_bool(json, "value", setting->value);
    }
}

#define SETTING(word, field, example, what)                                                        \
    {                                                                                              \
        .name = (word), .offered = AT_PROMPT, .operands = "[true | false]", .summary = (what),     \
        .examples = word " " example "\n", .options_size = sizeof(size_t),                         \
        .defaults = &(const size_t){offsetof(struct shell, field)}, .max_operands = 1,             \
        .keywords = "true false", .run = show_or_set, .render = {                                  \
            [FORMAT_TEXT] = render_setting_text,                                                   \
            [FORMAT_JSON] = render_setting_json                                                    \
        }                                                                                          \
    }

const struct command ECHO_COMMAND =
    SETTING("echo", echo, "true", "repeat each command before its output");
const struct command VERBOSE_COMMAND =
    SETTING("verbose", verbose, "true", "imply -v in stack, pstack and jstack");
const struct command PAGER_COMMAND =
    SETTING("pager", pages, "false", "stop after each screen of output at the prompt");
const struct command VERSIONCHECK_COMMAND =
    SETTING("versioncheck", checks_version, "false", "accepted, but any release can be read");
const struct command ASSERT_COMMAND =
    SETTING("assert", asserts, "false", "accepted, but what is read is always checked");

static bool run_file(struct invocation *call, void *result) {
    (void)result;
    call->status = run_sourced_file(call->shell, expand_home(call->arena, joined_operands(call)));
    return true;
}

const struct command SOURCE_COMMAND = {
    .name = "source",
    .offered = AT_PROMPT,
    .operands = "FILE",
    .summary = "run the commands in a file",
    .examples = "source checks.txt\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operand_kind = OPERAND_FILE,
    .run = run_file,
};
