/* Standard output and standard error, in one ordered buffer that can wait out a hold. */
#pragma once

#include "base/error.h"
#include "base/writer.h"

enum status {
    STATUS_OK = 0,
    STATUS_FAILED = 1,
    STATUS_USAGE = 2,
    STATUS_STRICT = 3, /* with --strict: a stack stopped early, or a finding is a problem */
};

enum status status_of(bool succeeded);

/* The status of two pieces of work together: any failure outweighs an incomplete stack. */
enum status worse_status(enum status a, enum status b);

void console_init(void);

/* Flushes and frees the buffer. A failed write turns the status into STATUS_FAILED. */
enum status console_finish(enum status status);

/* Results. It flushes itself when it is large. */
struct writer *console_out(void);
void console_flush(void);

/* Flushes. If the command is cancelled later, its redirection still keeps the results so far. */
void console_checkpoint(void);

/* Between these, results go to a file. Like all text, they wait out a guarded hold. They nest. */
bool console_begin_redirection(const char *path, bool appends);
void console_end_redirection(void);

/* Writes the files of ended redirections now, even if that costs the hold. */
void console_complete_files(void);

/* Whether writing one has failed. It has been reported. */
bool console_lost_a_file(void);

bool is_dumb_terminal(void);

/* True once there is no point in going on: a write has failed, or a signal has cancelled us. */
bool console_closed(void);

/* Each is one escaped line on standard error. The errors return false. */
void console_note(const char *format, ...) __attribute__((format(printf, 1, 2)));
void console_warning(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool console_error(const char *format, ...) __attribute__((format(printf, 1, 2)));
bool console_report(const struct error *error); /* silent about a cancellation */

/* While this is set, errors go to standard output and begin with "Error: ", as in jhsdb's clhsdb.
 */
void console_speak_as_clhsdb(bool is_clhsdb);

/*
 * For a failure that jhsdb has words for: `unless_clhsdb(WORDS) && console_error(OURS)`. In clhsdb
 * it reports those words and returns false. Otherwise it only returns true.
 */
bool unless_clhsdb(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* A note that does not wait out a hold, unless writing it might block. Not for the target's text.
 */
void console_announce(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* An error that is written although a signal has cancelled all other output, unless it might block.
 */
void console_last_words(const char *message);

/* Keeps one line up to date on standard error, if that is our terminal. NULL removes the line. */
void console_progress(const char *line);

/* The same for work that is counted in bytes; it may be called often. A `total` of 0 is unknown. */
void console_progress_in_bytes(const char *phase, uint64_t done, uint64_t total);

/* For the start of such work, so that a short one shows nothing. */
void console_delay_progress(void);

/* Until it is called with NULL, errors begin with this place in an input file. */
void console_set_origin(const char *file, size_t line);

/* Until it is replaced, this sees all new text, in pieces, before that is written. May be NULL. */
typedef void (*text_watcher)(void *context, const char *text, size_t size, bool is_message);
void console_watch(text_watcher watcher, void *context);

/* While a guard is set, text stays in memory up to a limit, and nothing blocks on writing it. */
struct output_guard {
    /* Must release the JVM and remove the guard. Called, with a warning, before a risky write. */
    void (*give_up)(void *context);
    void *context;
    bool may_write; /* text may leave during the hold, as long as its reader keeps taking it */
};

/* NULL removes the guard. */
void console_set_guard(const struct output_guard *guard);
