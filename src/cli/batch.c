#include "cli/batch.h"

#include <errno.h>
#include <sys/stat.h>

#include "cli/commands.h"
#include "cli/history.h"
#include "cli/signals.h"
#include "cli/thread_commands.h"

#define DEEPEST_SCRIPT 16

static bool needs_instant(const struct line *line) {
    const struct command *command = find_command(line->text);
    return command ? command->need >= NEEDS_INSTANT : line->text[strspn(line->text, BLANKS)] == '!';
}

/* What a script needs is known only once it is read. */
static bool may_need_instant(const struct line *line) {
    const struct command *command = find_command(line->text);
    return needs_instant(line) || (command && is_word(command->name, "source"));
}

static bool may_search(const struct line *line) {
    const struct command *command = find_command(line->text);
    return command && !is_word(command->name, "source")
               ? searches_virtual_threads(command, line->text)
               : may_need_instant(line);
}

/* What takes long and needs no stop is done first. */
static bool hold_for_batch(struct session *session, const struct line *line) {
    if (!session->virtual_index && (session->searches_left || may_search(line)))
        session->virtual_index = virtual_index_create(session->debuggee);
    return session_hold(session);
}

static void prompt(const struct session *session) {
    if (session->is_clhsdb && !session->quit && !session->script_depth)
        write_literal(console_out(), PROMPT);
}

static bool is_finished(const struct session *session) {
    return session->quit || session->abandons_scripts || console_closed();
}

static enum status run_line(struct session *session, const struct line *line) {
    /* A lone command is better off with its own stop, which ends before it decodes anything. */
    bool starts_hold = needs_instant(line) && session->readers_left && session->debuggee &&
                       !session->holding && session->policy == HOLD_PER_BATCH;
    enum status status = STATUS_FAILED;
    if (!starts_hold || hold_for_batch(session, line))
        status = session->script_depth ? run_command(session, line->text)
                                       : run_remembered_command(session, line->text);
    /* At a terminal, the prompt serves a suspension. */
    if ((!session->readers_left && session->policy == HOLD_PER_BATCH) ||
        (session->source != SOURCE_TERMINAL && signals_wait(-1, 0) == WAKE_SUSPENSION))
        session_release(session);
    return is_finished(session) || session_restore_pause(session) ? status : STATUS_FAILED;
}

static enum status run_each_line(struct session *session, const struct lines *lines) {
    size_t outer_readers = session->readers_left, outer_searches = session->searches_left;
    for (size_t i = 0; i < lines->list.count; i++) {
        session->readers_left += may_need_instant(&lines->list.items[i]);
        session->searches_left += may_search(&lines->list.items[i]);
    }
    bool names_files = session->source == SOURCE_ARGUMENTS || session->script_depth;
    enum status status = STATUS_OK;
    for (size_t i = 0; i < lines->list.count && !is_finished(session); i++) {
        const struct line *line = &lines->list.items[i];
        console_set_origin(names_files ? line->file : NULL, line->number);
        session->readers_left -= may_need_instant(line);
        session->searches_left -= may_search(line);
        status = worse_status(status, run_line(session, line));
        prompt(session);
    }
    console_set_origin(NULL, 0);
    session->readers_left = outer_readers;
    session->searches_left = outer_searches;
    return status;
}

/* Under HOLD_PER_BATCH, the JVM is released when this returns. */
static enum status run_lines(struct session *session, const struct lines *lines) {
    enum status status = run_each_line(session, lines);
    if (session->policy == HOLD_PER_BATCH)
        session_release(session);
    /* As with jhsdb, the status of clhsdb says nothing about its commands. */
    return session->is_clhsdb && session->source == SOURCE_PIPE ? STATUS_OK : status;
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

enum status run_sourced_file(struct session *session, const char *path) {
    if (session->script_depth == DEEPEST_SCRIPT) {
        session->abandons_scripts = true;
        return status_of(console_error("scripts are nested more than %d deep", DEEPEST_SCRIPT));
    }
    AUTO_LINES struct lines script = {0};
    if (!read_sourced_file(&script, path))
        return STATUS_FAILED;
    session->script_depth++;
    enum status status = run_each_line(session, &script);
    if (!--session->script_depth)
        session->abandons_scripts = false;
    return status;
}

enum status run_script(struct session *session, const struct lines *script) {
    prompt(session);
    return run_lines(session, script);
}

static void wait_for_input(struct session *session) {
    console_flush();
    while (!console_closed() && signals_wait(STDIN_FILENO, NO_DEADLINE) == WAKE_SUSPENSION) {
        session_release(session); /* which suspends us */
        session_restore_pause(session);
    }
}

enum status run_piped_commands(struct session *session) {
    AUTO_LINE_INPUT struct line_input input = {.fd = STDIN_FILENO, .name = STANDARD_INPUT_NAME};
    enum status status = STATUS_OK;
    prompt(session);
    while (!input.ended && !is_finished(session)) {
        AUTO_LINES struct lines ready = {0};
        wait_for_input(session);
        if (!lines_add_ready(&ready, &input))
            return STATUS_FAILED;
        status = worse_status(status, run_lines(session, &ready));
    }
    return status;
}
