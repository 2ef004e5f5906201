#include <fcntl.h>
#include <sys/resource.h>

#include "cli/modes.h"
#include "cli/signals.h"
#include "cli/stack_report.h"
#include "cli/suggestion.h"
#include "cli/targets.h"

#define VERSION "0.1.0"

#define SCRIPT_OPTIONS_HELP                                                                        \
    "  -c COMMAND          run a command and exit; may be repeated\n"                              \
    "  -f SCRIPT           run the commands in a file and exit\n"
#define FORMAT_OPTION_HELP "  --format FORMAT     text (the default) or json\n"

struct mode {
    const char *name, *operands, *summary, *details;
    enum status (*run)(struct words arguments);
};

static const struct mode MODES[] = {
    {"stack", "TARGET... [OPTION]...",
     "Print all threads' mixed stacks, their locks and any deadlock",
     "  --all               every JVM that list shows\n" STACK_OPTIONS_HELP "\n"
     "Examples:\n"
     "  jhsdb-c stack 4242 --thread main\n"
     "  jhsdb-c stack --all --group\n"
     "  jhsdb-c stack 4242 --count 100 --interval 50ms --format folded\n",
     mode_stack},
    {"findpc", "TARGET ADDRESS... [--format text|json]", "Say what each address is",
     FORMAT_OPTION_HELP
     "\n"
     "Addresses are hexadecimal, with or without 0x; - reads them from standard input.\n"
     "\n"
     "Examples:\n"
     "  jhsdb-c findpc 4242 0x00007f3a0d8a1c40\n"
     "  jhsdb-c findpc 4242 - --format json < addresses.txt\n",
     mode_findpc},
    {"sample", "PID [OPTION]...", "Profile a JVM's Java and native code from outside it",
     "  --duration T        how long to sample (default 10s); Ctrl-C ends it early\n"
     "  --rate HZ           samples a second, for each thread (default 100)\n"
     "  --mode cpu|wall     by the CPU time that threads use (the default), or all threads alike\n"
     "  --thread NAME|ID    only this thread; may be repeated\n"
     "  --format FORMAT     text (the default), folded, html or pprof\n"
     "  -o FILE             write there; .txt, .folded, .html or .pb.gz chooses the format\n"
     "  --by-thread         in folded and html, put each thread's name at the root\n"
     "  --lines             load all native debug information: lines and inlined frames\n"
     "\n"
     "Examples:\n"
     "  jhsdb-c sample 4242\n"
     "  jhsdb-c sample 4242 --duration 30 -o flames.html\n"
     "  jhsdb-c sample 4242 --mode wall --thread main -o wall.pb.gz\n",
     mode_sample},
    {"perfmap", "PID [-o FILE]", "Write the map from which perf names Java methods and stubs",
     "  -o FILE             write there, and not where perf looks; - is standard output\n"
     "\n"
     "Example:\n"
     "  perf record -p 4242 sleep 10; jhsdb-c perfmap 4242; perf report\n",
     mode_perfmap},
    {"annotate", "TARGET", "Copy standard input, naming the addresses in it",
     "Examples:\n"
     "  jhsdb-c annotate --core core.4242 < hs_err_pid4242.log\n"
     "  perf script | jhsdb-c annotate 4242\n"
     "  jcmd 4242 VM.native_memory detail | jhsdb-c annotate 4242\n",
     mode_annotate},
    {"attach", "TARGET [-c COMMAND]... [-f SCRIPT]", "Explore a JVM at a prompt, or run commands",
     SCRIPT_OPTIONS_HELP
     "\n"
     "At the prompt the JVM is held stopped until you type resume or quit; help lists\n"
     "the commands. Piped commands run as they arrive.\n"
     "\n"
     "Examples:\n"
     "  jhsdb-c attach 4242\n"
     "  jhsdb-c attach 4242 -c threads -c 'where main'\n",
     mode_attach},
    {"clhsdb", "[TARGET] [-c COMMAND]... [-f SCRIPT]", "The same, behaving like jhsdb clhsdb",
     SCRIPT_OPTIONS_HELP
     "\n"
     "Like jhsdb, it prompts and holds the JVM stopped even when commands are piped.\n"
     "\n"
     "Example:\n"
     "  printf 'jstack -v\\nquit\\n' | jhsdb-c clhsdb --pid 4242\n",
     mode_clhsdb},
    {"jstack", "TARGET [--mixed] [--locks]", "Print stacks and deadlocks, as jhsdb does",
     "  --mixed             also native frames, and the threads that run no Java code\n"
     "  --locks             also the java.util.concurrent locks that each thread owns\n"
     "\nExample:\n  jhsdb-c jstack --pid 4242 --mixed\n",
     mode_jstack},
    {"jinfo", "TARGET [--flags] [--sysprops]", "Print system properties and flags, as jhsdb does",
     "  --flags             only the flags that are not defaults, and the command line\n"
     "  --sysprops          only the system properties\n"
     "\nExample:\n  jhsdb-c jinfo --pid 4242 --flags\n",
     mode_jinfo},
    {"jsnap", "TARGET [--all]", "Print performance counters, as jhsdb does",
     "  --all               also the sun.* counters, which are not a stable interface\n"
     "\nExample:\n  jhsdb-c jsnap --pid 4242 --all\n",
     mode_jsnap},
    {"jmap", "TARGET [OPTION]...", "Print the memory map, or report on the heap, as jhsdb does",
     "  --heap              the collector, its settings and the use of each space\n"
     "  --histo             how many objects and bytes each class has\n"
     "  --clstats           the classes of each loader, and whether it is alive\n"
     "  --finalizerinfo     the objects that wait to be finalised\n"
     "  --binaryheap        write the heap to a new file, in the HPROF format\n"
     "  --dumpfile FILE     that file; heap.bin by default\n"
     "  --gz LEVEL          compress it, at a level from 1 to 9\n"
     "\nA live JVM is stopped for as long as its heap is walked.\n"
     "\nExamples:\n  jhsdb-c jmap --core core.4242 --histo\n"
     "  jhsdb-c jmap 4242 --binaryheap --dumpfile orders.hprof\n",
     mode_jmap},
    {"list", "[--format text|json]", "List the JVMs that this user can see",
     FORMAT_OPTION_HELP "\nExample:\n  jhsdb-c list\n", mode_list},
};

#define TARGET_HELP                                                                                \
    "TARGET is PID, --pid PID or --core FILE, with these options:\n"                               \
    "  --exe FILE          the core's program, if it has moved\n"                                  \
    "  --sysroot DIR       a copy of the file system that the core came from\n"                    \
    "  --lib-path DIR:...  where else to look for the core's libraries, or its moved JDK\n"        \
    "  --lines             load all native debug information: files, lines, inlined frames\n"      \
    "  --stop-timeout T    how long to wait for a thread that does not stop (default 1s)\n"

static enum status show_overview(void) {
    struct writer *out = console_out();
    write_literal(out, "Usage: jhsdb-c COMMAND [ARGUMENT]...\n"
                       "Inspect a HotSpot JVM from outside it, running or from a core.\n\n");
    for (size_t i = 0; i < COUNT_OF(MODES); i++) {
        write_line(out, "  %s %s", MODES[i].name, MODES[i].operands);
        write_line(out, "      %s.", MODES[i].summary);
    }
    write_literal(out, "\n" TARGET_HELP "\nFor more options and examples: jhsdb-c COMMAND --help\n"
                       "Exit status: 0 success, 1 failure, 2 wrong usage, 3 an incomplete stack "
                       "with --strict.\n");
    return STATUS_OK;
}

static enum status show_mode_help(const struct mode *mode) {
    struct writer *out = console_out();
    write_line(out, "Usage: jhsdb-c %s %s", mode->name, mode->operands);
    write_line(out, "%s.", mode->summary);
    write_literal(out, strstr(mode->operands, "TARGET") ? "\n" TARGET_HELP "\n" : "\n");
    write_literal(out, mode->details);
    return STATUS_OK;
}

static enum status refuse_mode(const char *name) {
    struct suggestion suggestion = {.typed = name};
    for (size_t i = 0; i < COUNT_OF(MODES); i++)
        suggestion_offer(&suggestion, MODES[i].name);
    if (is_word(name, "hsdb"))
        console_error("hsdb is not supported: for the same at a prompt, run jhsdb-c clhsdb");
    else if (is_word(name, "debugd"))
        console_error("debugd is not supported: " INSTEAD_OF_A_SERVER);
    else if (suggestion.nearest)
        console_error("unknown command '%s'; did you mean %s? See jhsdb-c --help", name,
                      suggestion.nearest);
    else
        console_error("unknown command '%s'; try jhsdb-c --help", name);
    return STATUS_USAGE;
}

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

static enum status run(struct words arguments) {
    if (arguments.count < 1) {
        console_error("no command: try jhsdb-c stack PID, or jhsdb-c --help");
        return STATUS_USAGE;
    }
    const char *name = arguments.items[0];
    if (is_word(name, "--version")) {
        write_line(console_out(), "jhsdb-c " VERSION);
        return STATUS_OK;
    }
    bool is_help = is_word(name, "help") || is_word(name, "--help") || is_word(name, "-h");
    if (is_help && arguments.count == 1)
        return show_overview();
    name = is_help ? arguments.items[1] : name;
    for (const struct mode *mode = MODES; mode < MODES + COUNT_OF(MODES); mode++)
        if (is_word(name, mode->name))
            return is_help || asks_for_help(arguments) ? show_mode_help(mode)
                                                       : mode->run(arguments);
    return refuse_mode(name);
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
