#include "cli/history.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h> /* readline needs it first */

#include <readline/history.h>

#include "base/output/atomic_file.h"
#include "base/text.h"
#include "cli/prompt.h"
#include "render/json/json.h"

#define HISTORY_LINES 1000

static char file[PATH_MAX]; /* empty if there is none */

static bool follows_quote_or_comment(const char *line, size_t position) {
    return strcspn(line, "\"'#") < position;
}

/* Only a '!' that starts a word refers to the history. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is readline's
static int is_plain_mark(char *line, int position) {
    return (position && !strchr(BLANKS, line[position - 1])) ||
           follows_quote_or_comment(line, (size_t)position);
}

/* readline leaves a backslash where it has kept a '!' from referring to the history. */
static bool drop_escapes(char *line) {
    bool has_dropped = false;
    for (char *next = line; (next = strstr(next, "\\!")); next++)
        if (!follows_quote_or_comment(line, (size_t)(next - line))) {
            memmove(next, next + 1, strlen(next));
            has_dropped = true;
        }
    return has_dropped;
}

static void set_up(void) {
    if (history_is_stifled())
        return;
    stifle_history(HISTORY_LINES);
    history_base = 0;
    history_subst_char = '\n'; /* which no line starts with */
    history_inhibit_expansion_function = is_plain_mark;
}

/* A history is not worth a complaint. */
static void save_last(int count, enum if_exists if_exists) {
    AUTO_WRITER struct writer lines = {0};
    for (int i = history_length - count; i < history_length; i++) {
        write_literal(&lines, history_list()[i]->line);
        write_literal(&lines, "\n");
    }
    struct atomic_file saved;
    if (!lines.out_of_memory &&
        atomic_file_open(&saved, AT_FDCWD, file, if_exists, O_NONBLOCK, 0600))
        atomic_file_end_with(&saved, lines.bytes, lines.size);
}

void history_open_file(void) {
    const char *chosen = getenv("JHSDB_C_HISTORY"), *home = getenv("HOME");
    if (chosen || home)
        (void)snprintf(file, sizeof file, chosen ? "%s" : "%s/.jhsdb-c_history", chosen ?: home);
    bool is_too_long = *file && read_history(file) == 0 && history_length > HISTORY_LINES;
    set_up();
    if (is_too_long)
        save_last(history_length, IF_EXISTS_OVERWRITE);
    using_history();
}

/* Saved at once, so that the history survives whatever ends us. */
static void remember(const struct shell *shell, const char *line) {
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    char first = line[strspn(line, BLANKS)];
    bool is_noise =
        shell->source == SOURCE_TERMINAL ? last && is_word(last->line, line) : first == '#';
    if (!first || is_noise)
        return;
    add_history(line);
    using_history();
    if (*file)
        save_last(1, IF_EXISTS_APPEND);
}

enum status run_remembered_command(struct shell *shell, const char *line) {
    set_up();
    AUTO_FREE char *copy = strdup(line);
    AUTO_FREE char *expanded = NULL;
    int expansions = copy ? history_expand(copy, &expanded) : 0;
    /* Among the operands, it may be a thread's name. */
    if (expansions < 0 && line[strspn(line, BLANKS)] == '!')
        return status_of(console_error("%.200s", expanded));
    char *changed = expansions > 0 ? expanded : copy;
    if (changed && (drop_escapes(changed) || expansions > 0)) {
        line = changed;
        if (!shell->echo)
            write_line(console_out(), "%s", line);
    }
    remember(shell, line);
    return run_command(shell, line);
}

struct history_entry {
    bool omits_number; /* the command's one option */
    int number;
    const char *line;
};

static bool list_history(struct invocation *call, void *result) {
    (void)result;
    struct history_entry *entry = call->options;
    for (entry->number = history_base; entry->number < history_base + history_length;
         entry->number++) {
        entry->line = history_get(entry->number)->line;
        emit(call, entry);
    }
    return true;
}

static void render_text(struct writer *out, const void *part) {
    const struct history_entry *entry = part;
    if (!entry->omits_number)
        write_format(out, "%d ", entry->number);
    write_line(out, "%s", entry->line);
}

static void render_json(struct writer *out, const void *part) {
    const struct history_entry *entry = part;
    struct arena arena = {0};
    JSON_RECORD (json, out) {
        json_number(json, "number", entry->number);
        json_string(json, "command", text_from_utf8(&arena, entry->line, strlen(entry->line)));
    }
    arena_clear(&arena);
}

static const struct command_option OPTIONS[] = {
    {NULL, 'h', NULL, "leave out the numbers", SETS_FLAG(struct history_entry, omits_number)},
    {0},
};

const struct command HISTORY_COMMAND = {
    .name = "history",
    .offered = AT_PROMPT,
    .operands = "[-h]",
    .summary = "the commands so far; -h leaves out their numbers",
    .details = "!! repeats the last, !3 that number, !wh the last that starts so, and !$ is the "
               "last word.\n"
               "\\! is a plain !.\n",
    .examples = "history\n"
                "history -h > checks.txt\n",
    .options = OPTIONS,
    .options_size = sizeof(struct history_entry),
    .run = list_history,
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
};
