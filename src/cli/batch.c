#include "cli/batch.h"

#include "cli/commands.h"
#include "cli/signals.h"

static bool needs_instant(const struct line *line) {
    const struct command *command = find_command(line->text);
    return command && command->need >= NEEDS_INSTANT;
}

static void prompt(const struct session *session) {
    if (session->is_clhsdb && !session->quit)
        write_literal(console_out(), PROMPT);
}

static bool is_finished(const struct session *session) {
    return session->quit || console_closed();
}

/* `readers` counts the lines that need an instant, from this one on. */
static enum status run_line(struct session *session, const struct line *line, size_t *readers) {
    bool reads = needs_instant(line);
    /* A lone command is better off with its own stop, which ends before it decodes anything. */
    bool starts_hold = reads && *readers > 1 && session->debuggee && !session->holding &&
                       session->policy == HOLD_PER_BATCH;
    enum status status =
        !starts_hold || session_hold(session) ? run_command(session, line->text) : STATUS_FAILED;
    *readers -= reads;
    if ((!*readers && session->policy == HOLD_PER_BATCH) || signals_wait(-1, 0) == WAKE_SUSPENSION)
        session_release(session);
    return is_finished(session) || session_restore_pause(session) ? status : STATUS_FAILED;
}

/* Under HOLD_PER_BATCH, the JVM is released when this returns. */
static enum status run_lines(struct session *session, const struct lines *lines) {
    size_t readers = 0;
    for (size_t i = 0; i < lines->list.count; i++)
        readers += needs_instant(&lines->list.items[i]);
    enum status status = STATUS_OK;
    for (size_t i = 0; i < lines->list.count && !is_finished(session); i++) {
        const struct line *line = &lines->list.items[i];
        console_set_origin(session->source == SOURCE_ARGUMENTS ? line->file : NULL, line->number);
        status = worse_status(status, run_line(session, line, &readers));
        prompt(session);
    }
    console_set_origin(NULL, 0);
    if (session->policy == HOLD_PER_BATCH)
        session_release(session);
    /* As with jhsdb, the status of clhsdb says nothing about its commands. */
    return session->is_clhsdb && session->source == SOURCE_PIPE ? STATUS_OK : status;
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
