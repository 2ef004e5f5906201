#include "cli/history.h"

#include <limits.h>
#include <stdio.h> /* readline needs it first */

#include <readline/history.h>

#include "cli/commands.h"

#define HISTORY_LINES 1000

static char file[PATH_MAX]; /* empty if there is none */

/* Only a '!' that starts a word refers to the history, and none after a quote or in a comment. */
// NOLINTNEXTLINE(readability-non-const-parameter): the type is readline's
static int is_plain_mark(char *line, int position) {
    return (position && !strchr(BLANKS, line[position - 1])) ||
           strcspn(line, "\"'#") < (size_t)position;
}

static void set_up(void) {
    if (history_is_stifled())
        return;
    stifle_history(HISTORY_LINES);
    history_base = 0;
    history_subst_char = '\n'; /* which no line starts with */
    history_inhibit_expansion_function = is_plain_mark;
}

void history_open_file(void) {
    const char *chosen = getenv("JHSDB_C_HISTORY"), *home = getenv("HOME");
    if (chosen || home)
        (void)snprintf(file, sizeof file, chosen ? "%s" : "%s/.jhsdb-c_history", chosen ?: home);
    set_up();
    if (*file) {
        history_truncate_file(file, HISTORY_LINES);
        read_history(file);
    }
    using_history();
}

/* Saved at once, so that the history survives whatever ends us. */
static void remember(const struct session *session, const char *line) {
    const HIST_ENTRY *last = history_get(history_base + history_length - 1);
    char first = line[strspn(line, BLANKS)];
    bool is_noise =
        session->source == SOURCE_TERMINAL ? last && is_word(last->line, line) : first == '#';
    if (!first || is_noise)
        return;
    add_history(line);
    using_history();
    if (*file && append_history(1, file) != 0)
        write_history(file);
}

enum status run_remembered_command(struct session *session, const char *line) {
    set_up();
    AUTO_FREE char *copy = strdup(line);
    AUTO_FREE char *expanded = NULL;
    int expansions = copy ? history_expand(copy, &expanded) : 0;
    /* Among the operands, it may be a thread's name. */
    if (expansions < 0 && line[strspn(line, BLANKS)] == '!')
        return status_of(console_error("%.200s", expanded));
    if (expansions > 0) {
        line = expanded;
        if (!session->echo)
            write_line(console_out(), "%s", line);
    }
    remember(session, line);
    return run_command(session, line);
}

void write_command_history(struct writer *out, bool with_numbers) {
    for (int number = history_base; number < history_base + history_length; number++) {
        if (with_numbers)
            write_format(out, "%d ", number);
        write_line(out, "%s", history_get(number)->line);
    }
}
