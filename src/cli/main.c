#include <fcntl.h>
#include <sys/resource.h>

#include "base/log.h"
#include "cli/command_list.h"
#include "cli/mode.h"
#include "cli/reference.h"
#include "commands/framework/arguments.h"
#include "commands/framework/usage.h"
#include "commands/io/signals.h"
#include "jhsdb/jhsdb.h"

static bool is_jvm_option(const char *word) {
    return starts_with(word, "-J");
}

/* jhsdb takes options for its own JVM, such as -J-Xmx4g, anywhere. Scripts may keep them. */
static struct words without_jvm_options(struct words arguments) {
    int first = 0, kept = 0;
    while (first < arguments.count && is_jvm_option(arguments.items[first]))
        first++;
    const char *name = arguments.items[first] ?: "";
    const struct command *mode = find_command(AS_MODE, name);
    bool is_jhsdb = mode ? mode->is_jhsdb_mode : is_word(name, "hsdb") || is_word(name, "debugd");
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
    if (arguments.count && is_word(arguments.items[0], "--debug")) {
        log_enable();
        arguments = (struct words){arguments.count - 1, arguments.items + 1};
    }
    arguments = without_jvm_options(arguments);
    if (arguments.count < 1) {
        console_error("no command: try jhsdb-c stack PID, or jhsdb-c --help");
        return STATUS_USAGE;
    }
    const char *name = arguments.items[0];
    if (is_word(name, "--version")) {
        write_line(console_out(), "jhsdb-c " JHSDB_VERSION);
        return STATUS_OK;
    }
    if (is_word(name, "--man-page") && arguments.count == 2)
        return status_of(write_man_page(console_out(), arguments.items[1]));
    if (is_word(name, "--completions")) {
        const struct command *mode = find_command(AS_MODE, arguments.items[1] ?: "");
        if (mode || arguments.count == 1)
            write_completions(console_out(), mode);
        return STATUS_OK;
    }
    bool is_help = is_help_word(name);
    if (is_help && (arguments.count == 1 || is_help_word(arguments.items[1]))) {
        write_program_help(console_out());
        return STATUS_OK;
    }
    name = is_help ? arguments.items[1] : name;
    const struct command *mode = find_command(AS_MODE, name);
    if (!mode) {
        unknown_command(AS_MODE, name);
        return STATUS_USAGE;
    }
    if (!is_help && !asks_for_help(mode, arguments))
        return run_mode(mode, arguments);
    write_command_help(console_out(), mode, AS_MODE);
    return STATUS_OK;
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
    enum status status = console_finish(run((struct words){argc - 1, argv + 1}));
    signals_end_if_cancelled();
    return (int)status;
}
