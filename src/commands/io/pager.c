#include "commands/io/pager.h"

#include <sys/ioctl.h>
#include <termios.h>

#include "base/util.h"
#include "commands/io/signals.h"

#define QUESTION "--More-- (Space, Enter, a for all, q to quit)"
#define FEWEST_ROWS 3
#define TAB_WIDTH 8U
#define END_OF_INPUT 4 /* Ctrl-D */

static struct {
    bool is_on, in_escape;
    unsigned columns, rows, column, rows_left;
} pager;

static void measure_screen(void) {
    struct winsize window = {0};
    pager.is_on = ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_row >= FEWEST_ROWS &&
                  window.ws_col;
    pager.columns = window.ws_col;
    pager.rows = window.ws_row - 1U; /* the last is for the question */
}

void pager_begin(void) {
    measure_screen();
    pager.column = 0;
    pager.rows_left = pager.rows;
}

void pager_end(void) {
    pager.is_on = false;
}

/* 'q' for whatever else ends the wait. A suspension stays pending, for the prompt to serve. */
static char read_key(void) {
    enum wake wake;
    do
        wake = signals_wait(STDIN_FILENO, NO_DEADLINE);
    while (wake == WAKE_OTHER && !signals_cancelled());
    char key;
    return (char)(wake == WAKE_INPUT && read(STDIN_FILENO, &key, 1) == 1 ? key : 'q');
}

static char ask(void) {
    struct termios usual;
    if (tcgetpgrp(STDIN_FILENO) != getpgrp() || tcgetattr(STDIN_FILENO, &usual) != 0)
        return 'a'; /* we have been put in the background */
    struct termios raw = usual;
    raw.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    raw.c_cc[VMIN] = 1;
    signals_defer_suspension();
    tcsetattr(STDIN_FILENO, TCSANOW, &raw);
    char key = 'a';
    if (signals_wait(STDIN_FILENO, 0) != WAKE_INPUT) { /* or we would eat commands typed ahead */
        dprintf(STDOUT_FILENO, "%.*s", (int)pager.columns - 1, QUESTION);
        key = read_key();
        dprintf(STDOUT_FILENO, "\r\033[K");
    }
    tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    if (key == '\033') /* the rest of an arrow key */
        tcflush(STDIN_FILENO, TCIFLUSH);
    return key;
}

static void turn_page(void) {
    char key = ask();
    measure_screen();
    pager.rows_left = key == '\n' || key == '\r' ? 1 : pager.rows;
    bool quits = key == 'q' || key == 'Q' || key == END_OF_INPUT;
    if (quits)
        signals_interrupt();
    if (quits || key == 'a' || key == 'A')
        pager_end();
}

/* Our only escape sequences are colours. */
static void follow_cursor(char byte) {
    bool is_shown = !pager.in_escape && byte != '\033' && (byte & 0xc0) != 0x80;
    pager.in_escape = byte == '\033' || (pager.in_escape && byte != 'm');
    if (byte == '\n') {
        unsigned rows = MAX((pager.column + pager.columns - 1) / pager.columns, 1);
        pager.rows_left -= MIN(rows, pager.rows_left);
        pager.column = 0;
    } else if (is_shown) {
        pager.column += byte == '\t' ? TAB_WIDTH - pager.column % TAB_WIDTH : 1;
    }
}

size_t pager_admit(const char *bytes, size_t size) {
    if (pager.is_on && !pager.rows_left)
        turn_page();
    if (!pager.is_on)
        return signals_cancelled() ? 0 : size;
    size_t count = 0;
    while (count < size && pager.rows_left)
        follow_cursor(bytes[count++]);
    return count;
}
