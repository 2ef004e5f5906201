#include <fcntl.h>
#include <sys/resource.h>

#include "cli/arguments.h"
#include "cli/mode_help.h"
#include "cli/signals.h"
#include "jhsdb/jhsdb.h"

static bool is_jvm_option(const char *word) {
    return starts_with(word, "-J");
}

/* jhsdb takes options for its own JVM, such as -J-Xmx4g, anywhere. Scripts may keep them. */
static struct words without_jvm_options(struct words arguments) {
    static const char *const JHSDB_MODES[] = {"clhsdb", "debugd", "hsdb",  "jinfo",
                                              "jmap",   "jsnap",  "jstack"};
    int first = 0, kept = 0;
    while (first < arguments.count && is_jvm_option(arguments.items[first]))
        first++;
    bool is_jhsdb = false;
    for (size_t i = 0; first < arguments.count && i < COUNT_OF(JHSDB_MODES); i++)
        is_jhsdb |= is_word(arguments.items[first], JHSDB_MODES[i]);
    for (int i = 0; i < arguments.count; i++)
        if (!is_jhsdb || !is_jvm_option(arguments.items[i]))
            arguments.items[kept++] = arguments.items[i];
    arguments.items[kept] = NULL;
    return (struct words){kept, arguments.items};
}

static bool is_help_word(const char *word) {
    return is_word(word, "help") || is_word(word, "--help") || is_word(word, "-h");
}

static enum status run(struct words arguments) {
    if (arguments.count < 1) {
        console_error("no command: try jhsdb-c stack PID, or jhsdb-c --help");
        return STATUS_USAGE;
    }
    const char *name = arguments.items[0];
    if (is_word(name, "--version")) {
        write_line(console_out(), "jhsdb-c " JHSDB_VERSION);
        return STATUS_OK;
    }
    bool is_help = is_help_word(name);
    if (is_help && (arguments.count == 1 || is_help_word(arguments.items[1])))
        return explain_program();
    name = is_help ? arguments.items[1] : name;
    const struct mode *mode = find_mode(name);
    if (!mode)
        return unknown_mode(name);
    return is_help || asks_for_help(arguments) ? explain_mode(mode) : mode->run(arguments);
}

/* If a standard stream is closed, a file that we open must not take its place. */
static void reserve_standard_streams(void) {
    int fd;
    do
        fd = open("/dev/null", O_RDONLY);
    while (fd >= 0 && fd <= STDERR_FILENO);
    close_variable(&fd);
}

/* Each thread that is watched instead of being stopped takes a descriptor. */
static void allow_many_descriptors(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){limit.rlim_max, limit.rlim_max});
}

int main(int argc, char **argv) {
    reserve_standard_streams();
    allow_many_descriptors();
    signals_init();
    console_init();
    enum status status =
        console_finish(run(without_jvm_options((struct words){argc - 1, argv + 1})));
    signals_end_if_cancelled();
    return (int)status;
}
