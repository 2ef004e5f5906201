#include "commands/io/console.h"

#include <errno.h>
#include <inttypes.h>
#include <limits.h>

#include "base/array.h"
#include "commands/io/pager.h"
#include "commands/io/signals.h"
#include "commands/io/sink.h"

#define PROGRESS_US 200000
#define GUARDED_LIMIT (16 * MIB)
/* How long a reader may take nothing before it counts as blocked, and not just as slow. */
#define READER_PATIENCE_MS 250

/* The text from the end of the part before it. */
struct part {
    size_t end;
    struct sink *sink;
    bool closes_sink;
};

static struct sink standard_output = {.fd = STDOUT_FILENO}, standard_error = {.fd = STDERR_FILENO};

static struct {
    struct writer text;
    ARRAY_OF(struct part) parts;
    struct sink *results; /* which takes what follows the last part */
    struct output_guard guard;
    text_watcher watcher;
    void *watcher_context;
    size_t watched; /* how much of the text is no longer new */
    bool has_color, shows_progress, file_failed, is_clhsdb;
    uint64_t next_progress_us;
    size_t open_files;
    const char *origin_file;
    size_t origin_line;
} console;

enum status status_of(bool succeeded) {
    return succeeded ? STATUS_OK : STATUS_FAILED;
}

enum status worse_status(enum status a, enum status b) {
    return a == STATUS_OK || (a == STATUS_STRICT && b != STATUS_OK) ? b : a;
}

bool is_dumb_terminal(void) {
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

static void write_fully(struct sink *sink, const char *bytes, size_t size) {
    while (size && !signals_cancelled() && !sink->write_errno) {
        if (console.guard.give_up && !sink_is_writable(sink, READER_PATIENCE_MS))
            give_up_hold("our output is not being read");
        /* poll promises room for no more than PIPE_BUF. */
        size_t taken = sink_write(sink, bytes, console.guard.give_up ? MIN(size, PIPE_BUF) : size);
        if (!taken)
            sink_is_writable(sink, READER_PATIENCE_MS);
        bytes += taken;
        size -= taken;
    }
}

static void write_part(size_t begin, struct part part) {
    struct sink *sink = part.sink;
    bool has_text = begin < part.end;
    while (begin < part.end && !signals_cancelled() && !sink->write_errno) {
        const char *bytes = console.text.bytes + begin;
        size_t size =
            sink == &standard_output ? pager_admit(bytes, part.end - begin) : part.end - begin;
        write_fully(sink, bytes, size);
        begin += size;
    }
    sink->is_cut_short |= (has_text && signals_cancelled()) || console.text.out_of_memory;
    if (part.closes_sink) {
        console.file_failed |= !sink_close(sink);
        console.open_files--;
    }
}

static void show_watcher(bool is_message) {
    if (console.watcher && console.watched < console.text.size)
        console.watcher(console.watcher_context, console.text.bytes + console.watched,
                        console.text.size - console.watched, is_message);
    console.watched = console.text.size;
}

void console_watch(text_watcher watcher, void *context) {
    show_watcher(false);
    console.watcher = watcher;
    console.watcher_context = context;
}

static void end_part(struct sink *sink, bool closes_sink) {
    show_watcher(false);
    struct part *part = ARRAY_PUSH(&console.parts);
    if (part)
        *part = (struct part){console.text.size, sink, closes_sink};
    console.text.out_of_memory |= !part;
}

void console_progress(const char *line) {
    /* A job in the background would write over the prompt. */
    bool shows = line && isatty(STDERR_FILENO) && !is_dumb_terminal() &&
                 (tcgetpgrp(STDERR_FILENO) == getpgrp() || tcgetpgrp(STDERR_FILENO) < 0);
    /* Ctrl-S must not stop work that may hold the JVM. */
    if ((line || console.shows_progress) && !sink_is_writable(&standard_error, 0))
        return;
    if (shows || console.shows_progress)
        dprintf(STDERR_FILENO, "\r%s\033[K", shows ? line : "");
    console.shows_progress = shows;
}

void console_progress_in_bytes(const char *phase, uint64_t done, uint64_t total) {
    if (monotonic_us() < console.next_progress_us)
        return;
    console.next_progress_us = monotonic_us() + PROGRESS_US;
    char line[96], whole[32] = "";
    if (total)
        (void)snprintf(whole, sizeof whole, " of %" PRIu64, total / MIB);
    (void)snprintf(line, sizeof line, "%s: %" PRIu64 "%s MiB", phase, done / MIB, whole);
    console_progress(line);
}

void console_delay_progress(void) {
    console.next_progress_us = monotonic_us() + PROGRESS_US;
}

void console_announce(const char *format, ...) {
    char line[256];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(line, sizeof line, format, arguments);
    va_end(arguments);
    if (!console.guard.give_up)
        console_flush();
    if (sink_is_writable(&standard_error, 0))
        dprintf(STDERR_FILENO, "%s\n", line);
    else
        console_note("%s", line);
}

void console_last_words(const char *message) {
    if (sink_is_writable(&standard_error, 0))
        dprintf(STDERR_FILENO, "jhsdb-c: %s\n", message);
}

void console_flush(void) {
    console_progress(NULL);
    if (console.guard.give_up && !console.guard.may_write)
        give_up_hold("its output has grown too large to keep");
    end_part(console.results, false);
    for (size_t i = 0; i < console.parts.count; i++)
        write_part(i ? console.parts.items[i - 1].end : 0, console.parts.items[i]);
    console.text.size = console.watched = 0;
    console.parts.count = 0;
}

void console_checkpoint(void) {
    console_flush();
    if (console.results->outer && !console.results->is_cut_short)
        console.results->whole_size = lseek(console.results->fd, 0, SEEK_CUR);
}

static void send_results_to(struct sink *sink) {
    console.results = sink;
    console.text.color = console.has_color && sink == &standard_output;
}

bool console_begin_redirection(const char *path, bool appends) {
    struct sink *file = sink_open(path, appends);
    if (!file)
        return console_error("cannot write %s: %s", path,
                             errno == ENXIO ? "nothing is reading it" : strerror(errno));
    console.open_files++;
    end_part(console.results, false);
    file->outer = console.results;
    send_results_to(file);
    return true;
}

void console_end_redirection(void) {
    console.results->is_cut_short |= signals_cancelled();
    end_part(console.results, true);
    send_results_to(console.results->outer);
}

void console_complete_files(void) {
    size_t in_use = 0;
    for (const struct sink *file = console.results; file->outer; file = file->outer)
        in_use++;
    if (console.open_files == in_use)
        return;
    if (console.guard.give_up && !console.guard.may_write)
        give_up_hold("a file had to be written");
    console_flush();
}

bool console_lost_a_file(void) {
    return console.file_failed;
}

static void drain(struct writer *text) {
    if (!console.guard.give_up || text->size >= GUARDED_LIMIT)
        console_flush();
}

void console_init(void) {
    const char *no_color = getenv("NO_COLOR");
    console.text.drain = drain;
    console.has_color = isatty(STDOUT_FILENO) && !(no_color && *no_color) && !is_dumb_terminal();
    send_results_to(&standard_output);
}

enum status console_finish(enum status status) {
    console_flush();
    int failure = console.text.out_of_memory ? ENOMEM : standard_output.write_errno;
    if (failure && !signals_cancelled())
        dprintf(STDERR_FILENO, "jhsdb-c: cannot write the output: %s\n", strerror(failure));
    writer_deinit(&console.text);
    free(console.parts.items);
    return failure ? STATUS_FAILED : status;
}

struct writer *console_out(void) {
    return &console.text;
}

bool console_closed(void) {
    return standard_output.write_errno || console.results->write_errno ||
           console.text.out_of_memory || signals_cancelled();
}

void console_set_guard(const struct output_guard *guard) {
    console.guard = guard ? *guard : (struct output_guard){0};
}

void console_set_origin(const char *file, size_t line) {
    console.origin_file = file;
    console.origin_line = line;
}

__attribute__((format(printf, 3, 0))) static void
add_message(struct sink *sink, const char *prefix, const char *format, va_list arguments) {
    AUTO_WRITER struct writer line = {0};
    write_literal(&line, prefix);
    if (*prefix && console.origin_file)
        write_format(&line, "%s:%zu: ", console.origin_file, console.origin_line);
    write_format_list(&line, format, arguments);
    write_literal(&line, "\n");

    end_part(console.results, false);
    write_bytes(&console.text, line.bytes, line.size);
    show_watcher(true);
    end_part(sink, false);
    if (!console.guard.give_up)
        console_flush();
}

void console_note(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message(&standard_error, "", format, arguments);
    va_end(arguments);
}

void console_warning(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    add_message(&standard_error, "jhsdb-c: warning: ", format, arguments);
    va_end(arguments);
}

bool console_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (console.is_clhsdb)
        add_message(&standard_output, "Error: ", format, arguments);
    else
        add_message(&standard_error, "jhsdb-c: ", format, arguments);
    va_end(arguments);
    return false;
}

void console_speak_as_clhsdb(bool is_clhsdb) {
    console.is_clhsdb = is_clhsdb;
}

bool unless_clhsdb(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    if (console.is_clhsdb)
        add_message(&standard_output, "", format, arguments);
    va_end(arguments);
    return !console.is_clhsdb;
}

bool console_report(const struct error *error) {
    return error->code != ERROR_NONE && error->code != ERROR_CANCELLED &&
           console_error("%s", error->message);
}
