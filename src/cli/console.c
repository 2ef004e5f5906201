#include "cli/console.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>

#include "base/array.h"
#include "cli/signals.h"

#define GUARDED_LIMIT (16 * MIB)
/* How long a reader may take nothing before it counts as blocked, and not just as slower than us.
 */
#define READER_PATIENCE_MS 250

static struct {
    struct writer text;
    ARRAY_OF(struct range) messages; /* the parts of `text` that are for standard error */
    struct output_guard guard;
    int write_errno;
    bool shows_progress;
    const char *origin_file;
    size_t origin_line;
} console;

enum status status_of(bool succeeded) {
    return succeeded ? STATUS_OK : STATUS_FAILED;
}

enum status worse_status(enum status a, enum status b) {
    return a == STATUS_OK || (a == STATUS_INCOMPLETE && b != STATUS_OK) ? b : a;
}

static bool is_writable(int fd, int timeout_ms) {
    struct pollfd watched = {.fd = fd, .events = POLLOUT};
    int ready;
    do
        ready = poll(&watched, 1, timeout_ms);
    while (ready < 0 && errno == EINTR && !signals_cancelled());
    return ready > 0;
}

static bool is_dumb_terminal(void) {
    return strcmp(getenv("TERM") ?: "", "dumb") == 0;
}

static void give_up_hold(const char *reason) {
    console.guard.give_up(console.guard.context);
    if (!signals_cancelled())
        dprintf(STDERR_FILENO,
                "jhsdb-c: warning: released the JVM because %s; later commands see a later "
                "instant\n",
                reason);
}

static void write_part(int fd, size_t begin, size_t end) {
    bool is_result = fd == STDOUT_FILENO;
    while (begin < end && !signals_cancelled() && !(is_result && console.write_errno)) {
        if (console.guard.give_up && !is_writable(fd, READER_PATIENCE_MS))
            give_up_hold("our output is not being read");
        /* poll promises room for no more than PIPE_BUF. */
        size_t size = console.guard.give_up ? MIN(end - begin, PIPE_BUF) : end - begin;
        ssize_t written = write(fd, console.text.bytes + begin, size);
        if (written >= 0) {
            begin += (size_t)written;
        } else if (errno == EAGAIN) {
            is_writable(fd, READER_PATIENCE_MS);
        } else if (errno != EINTR) {
            if (is_result)
                console.write_errno = errno;
            return;
        }
    }
}

void console_progress(const char *line) {
    /* A job in the background would write over the prompt. */
    bool shows = line && isatty(STDERR_FILENO) && !is_dumb_terminal() &&
                 (tcgetpgrp(STDERR_FILENO) == getpgrp() || tcgetpgrp(STDERR_FILENO) < 0);
    if (shows || console.shows_progress)
        dprintf(STDERR_FILENO, "\r%s\033[K", shows ? line : "");
    console.shows_progress = shows;
}

void console_flush(void) {
    console_progress(NULL);
    if (console.guard.give_up && !console.guard.may_write)
        give_up_hold("its output has grown too large to keep");
    size_t done = 0;
    for (size_t i = 0; i < console.messages.count; i++) {
        struct range message = console.messages.items[i];
        write_part(STDOUT_FILENO, done, message.begin);
        write_part(STDERR_FILENO, message.begin, message.end);
        done = message.end;
    }
    write_part(STDOUT_FILENO, done, console.text.size);
    console.text.size = 0;
    console.messages.count = 0;
}

static void drain(struct writer *text) {
    if (!console.guard.give_up || text->size >= GUARDED_LIMIT)
        console_flush();
}

void console_init(void) {
    const char *no_color = getenv("NO_COLOR");
    console.text.drain = drain;
    console.text.color = isatty(STDOUT_FILENO) && !(no_color && *no_color) && !is_dumb_terminal();
}

enum status console_finish(enum status status) {
    console_flush();
    int failure = console.text.out_of_memory ? ENOMEM : console.write_errno;
    if (failure && !signals_cancelled())
        dprintf(STDERR_FILENO, "jhsdb-c: cannot write the output: %s\n", strerror(failure));
    writer_deinit(&console.text);
    free(console.messages.items);
    return failure ? STATUS_FAILED : status;
}

struct writer *console_out(void) {
    return &console.text;
}

bool console_closed(void) {
    return console.write_errno || console.text.out_of_memory || signals_cancelled();
}

void console_set_guard(const struct output_guard *guard) {
    console.guard = guard ? *guard : (struct output_guard){0};
}

void console_set_origin(const char *file, size_t line) {
    console.origin_file = file;
    console.origin_line = line;
}

__attribute__((format(printf, 2, 0))) static void
add_message(const char *prefix, const char *format, va_list arguments) {
    AUTO_WRITER struct writer line = {0};
    write_literal(&line, prefix);
    if (*prefix && console.origin_file)
        write_format(&line, "%s:%zu: ", console.origin_file, console.origin_line);
    write_format_list(&line, format, arguments);
    write_literal(&line, "\n");

    write_bytes(&console.text, line.bytes, line.size);
    struct range *message = console.text.out_of_memory ? NULL : ARRAY_PUSH(&console.messages);
    if (message)
        *message = (struct range){console.text.size - line.size, console.text.size};
    if (!console.guard.give_up)
        console_flush();
}

void console_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message("", format, arguments);
    va_end(arguments);
}

void console_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message("jhsdb-c: warning: ", format, arguments);
    va_end(arguments);
}

bool console_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message("jhsdb-c: ", format, arguments);
    va_end(arguments);
    return false;
}

bool console_report(const struct error *error) {
    return error->code != ERROR_CANCELLED && console_error("%s", error->message);
}
