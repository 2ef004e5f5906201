#include "cli/repl.h"

#include <stdio.h> /* readline needs it first */

#include <readline/readline.h>
#include <termios.h>

#include "cli/completion.h"
#include "cli/history.h"
#include "cli/prompt.h"
#include "commands/io/pager.h"
#include "commands/io/signals.h"

/* readline's callback takes no context. */
static struct {
    bool finished;
    char *line; /* NULL at the end of input */
} entry;

void wait_for_foreground(void) {
    tcdrain(STDIN_FILENO); /* in the background, SIGTTOU suspends us until we are brought back */
}

static void accept_line(char *line) {
    entry.finished = true;
    entry.line = line;
    rl_callback_handler_remove();
}

static void discard_line(void) {
    rl_free_line_state();
    rl_callback_sigcleanup();
    rl_echo_signal_char(SIGINT);
    rl_crlf();
    rl_callback_handler_remove();
    rl_callback_handler_install(PROMPT, accept_line);
}

static void suspend(struct shell *shell) {
    rl_cleanup_after_signal();
    shell_release(shell); /* which suspends us */
    wait_for_foreground();
    if (shell->debuggee && shell->policy == HOLD_ALWAYS)
        shell_pause(shell);
    signals_defer_suspension();
    rl_reset_after_signal();
    rl_forced_update_display();
}

static char *read_line(struct shell *shell) {
    /* Even without a hold, the terminal must be restored before we are suspended. */
    signals_defer_suspension();
    entry.finished = false;
    rl_callback_handler_install(PROMPT, accept_line);
    while (!entry.finished) {
        enum wake wake = signals_wait(STDIN_FILENO, NO_DEADLINE);
        if (wake == WAKE_INPUT)
            rl_callback_read_char();
        else if (wake == WAKE_SUSPENSION)
            suspend(shell);
        else if (signals_take_interrupt())
            discard_line();
        else if (signals_cancelled())
            accept_line(NULL);
        else
            rl_check_signals(); /* the window may have a new size */
    }
    if (!hold_is_active(&shell->hold))
        signals_allow_suspension();
    return entry.line;
}

static void run_line(struct shell *shell, const char *line) {
    if (shell->pages)
        pager_begin();
    run_remembered_command(shell, line);
    if (hold_is_active(&shell->hold) &&
        shell->policy != HOLD_ALWAYS) /* a script that was cut short */
        shell_release(shell);
    console_flush();
    pager_end();
    if (signals_take_interrupt()) {
        write_style(console_out(), STYLE_PLAIN);
        console_note("%s", "");
        console_note("Cancelled.");
    }
    if (shell->quit || console_closed())
        return;
    if (!hold_is_active(&shell->hold))
        wait_for_foreground();
    shell_restore_pause(shell);
}

static void set_up_readline(struct shell *shell) {
    rl_readline_name = "jhsdb-c";
    rl_catch_signals = 0;
    rl_persistent_signal_handlers = 1;
    /* With results going to a file, the user still needs to see the prompt. */
    rl_outstream = isatty(STDOUT_FILENO) || shell->is_clhsdb ? stdout : stderr;
    /* Pasted lines should arrive as separate commands. */
    rl_variable_bind("enable-bracketed-paste", "off");
    completion_install(shell);
    history_open_file();
}

/* As with other programs, PAGER=cat or an empty PAGER asks for none. */
static bool wants_pages(void) {
    const char *chosen = getenv("PAGER") ?: "more";
    return *chosen && !is_word(basename(chosen), "cat") && !is_dumb_terminal();
}

void run_repl(struct shell *shell) {
    shell->pages = wants_pages();
    set_up_readline(shell);
    console_flush();
    while (!shell->quit && (signals_take_interrupt() || !console_closed())) {
        AUTO_FREE char *line = read_line(shell);
        if (!line) {
            rl_crlf();
            (void)fflush(rl_outstream);
            break;
        }
        run_line(shell, line);
    }
}
