#include "cli/batch.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/command_list.h"
#include "cli/history.h"
#include "cli/prompt.h"
#include "commands/io/signals.h"

#define DEEPEST_SCRIPT 16

static bool needs_instant(const struct line *line) {
    const struct command *command = find_command(AT_PROMPT, line->text);
    return command ? command->need >= NEEDS_INSTANT : line->text[strspn(line->text, BLANKS)] == '!';
}

/* What a script needs is known only once it is read. */
static bool may_need_instant(const struct line *line) {
    const struct command *command = find_command(AT_PROMPT, line->text);
    return needs_instant(line) || command == &SOURCE_COMMAND;
}

/* A wrong answer costs only time, so the options that spare `stack` the search are not parsed. */
static bool may_search(const struct line *line) {
    const struct command *command = find_command(AT_PROMPT, line->text);
    if (!command || command == &SOURCE_COMMAND)
        return may_need_instant(line);
    return command->diagnoses && !strstr(line->text, "--thread") &&
           !strstr(line->text, "--virtual") && !strstr(line->text, "folded");
}

/* What takes long and needs no stop is done first. */
static bool hold_for_batch(struct shell *shell, const struct line *line) {
    if (!shell->virtual_index && (shell->searches_left || may_search(line)))
        shell->virtual_index = virtual_index_create(shell->debuggee);
    return shell_hold(shell);
}

static void prompt(const struct shell *shell) {
    if (shell->is_clhsdb && !shell->quit && !shell->script_depth)
        write_literal(console_out(), PROMPT);
}

static bool is_finished(const struct shell *shell) {
    return shell->quit || shell->abandons_scripts || console_closed();
}

static enum status run_line(struct shell *shell, const struct line *line) {
    /* A lone command is better off with its own stop, which ends before it decodes anything. */
    bool starts_hold = needs_instant(line) && shell->readers_left && shell->debuggee &&
                       !hold_is_active(&shell->hold) && shell->policy == HOLD_PER_BATCH;
    enum status status = STATUS_FAILED;
    if (!starts_hold || hold_for_batch(shell, line))
        status = shell->script_depth ? run_command(shell, line->text)
                                     : run_remembered_command(shell, line->text);
    /* At a terminal, the prompt serves a suspension. */
    if ((!shell->readers_left && shell->policy == HOLD_PER_BATCH) ||
        (shell->source != SOURCE_TERMINAL && signals_wait(-1, 0) == WAKE_SUSPENSION))
        shell_release(shell);
    return is_finished(shell) || shell_restore_pause(shell) ? status : STATUS_FAILED;
}

static enum status run_each_line(struct shell *shell, const struct lines *lines) {
    size_t outer_readers = shell->readers_left, outer_searches = shell->searches_left;
    for (size_t i = 0; i < lines->list.count; i++) {
        shell->readers_left += may_need_instant(&lines->list.items[i]);
        shell->searches_left += may_search(&lines->list.items[i]);
    }
    bool names_files = shell->source == SOURCE_ARGUMENTS || shell->script_depth;
    enum status status = STATUS_OK;
    for (size_t i = 0; i < lines->list.count && !is_finished(shell); i++) {
        const struct line *line = &lines->list.items[i];
        console_set_origin(names_files ? line->file : NULL, line->number);
        shell->readers_left -= may_need_instant(line);
        shell->searches_left -= may_search(line);
        status = worse_status(status, run_line(shell, line));
        prompt(shell);
    }
    console_set_origin(NULL, 0);
    shell->readers_left = outer_readers;
    shell->searches_left = outer_searches;
    return status;
}

/* Under HOLD_PER_BATCH, the JVM is released when this returns. */
static enum status run_lines(struct shell *shell, const struct lines *lines) {
    enum status status = run_each_line(shell, lines);
    if (shell->policy == HOLD_PER_BATCH)
        shell_release(shell);
    /* As with jhsdb, the status of clhsdb says nothing about its commands. */
    return shell->is_clhsdb && shell->source == SOURCE_PIPE ? STATUS_OK : status;
}

static bool read_sourced_file(struct lines *script, const char *path) {
    console_complete_files(); /* it may be one of them */
    struct stat file;
    if (stat(path, &file) != 0)
        return console_error("cannot open %s: %s", path, strerror(errno));
    /* Waiting for a pipe's writer would keep the JVM held. */
    return S_ISREG(file.st_mode) ? lines_add_file(script, path)
                                 : console_error("%s is not a regular file", path);
}

enum status run_sourced_file(struct shell *shell, const char *path) {
    if (shell->script_depth == DEEPEST_SCRIPT) {
        shell->abandons_scripts = true;
        return status_of(console_error("scripts are nested more than %d deep", DEEPEST_SCRIPT));
    }
    AUTO_LINES struct lines script = {0};
    if (!read_sourced_file(&script, path))
        return STATUS_FAILED;
    shell->script_depth++;
    enum status status = run_each_line(shell, &script);
    if (!--shell->script_depth)
        shell->abandons_scripts = false;
    return status;
}

enum status run_script(struct shell *shell, const struct lines *script) {
    prompt(shell);
    return run_lines(shell, script);
}

static void wait_for_input(struct shell *shell) {
    console_flush();
    while (!console_closed() && signals_wait(STDIN_FILENO, NO_DEADLINE) == WAKE_SUSPENSION) {
        shell_release(shell); /* which suspends us */
        shell_restore_pause(shell);
    }
}

enum status run_piped_commands(struct shell *shell) {
    AUTO_LINE_INPUT struct line_input input = {.fd = STDIN_FILENO, .name = STANDARD_INPUT_NAME};
    enum status status = STATUS_OK;
    prompt(shell);
    while (!input.ended && !is_finished(shell)) {
        AUTO_LINES struct lines ready = {0};
        wait_for_input(shell);
        if (!lines_add_ready(&ready, &input))
            return STATUS_FAILED;
        status = worse_status(status, run_lines(shell, &ready));
    }
    return status;
}
