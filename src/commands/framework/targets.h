/* TARGET: the one place that knows how a JVM is named and opened. All report their own errors. */
#pragma once

#include "base/array.h"
#include "commands/framework/options.h"
#include "session/debuggee.h"

#define INSTEAD_OF_A_SERVER "run jhsdb-c on the JVM's own machine, through ssh or kubectl debug"

/* A zeroed struct is an empty list. */
struct targets {
    ARRAY_OF(struct debuggee_options) list;
    struct debuggee_options shared; /* from the options that apply to every target */
};

#define AUTO_TARGETS __attribute__((cleanup(targets_deinit)))
void targets_deinit(struct targets *targets);

extern const struct command_option OPTIONS_OF_TARGET[];
bool is_option_of_core(const struct command_option *option);

/* Takes from the operands as many targets as the command has a use for. */
bool take_targets(struct invocation *call);

/* LEGACY. Put these among a command's long options, and pass their values on. */
#define TARGET_OPTIONS                                                                             \
    {"pid", required_argument, NULL, OPTION_PID}, {"core", required_argument, NULL, OPTION_CORE},  \
        {"connect", required_argument, NULL, OPTION_CONNECT},                                      \
        {"exe", required_argument, NULL, OPTION_EXE},                                              \
        {"sysroot", required_argument, NULL, OPTION_SYSROOT},                                      \
        {"lib-path", required_argument, NULL, OPTION_LIBRARY_PATH},                                \
        {"lines", no_argument, NULL, OPTION_LINES}, {                                              \
        "stop-timeout", required_argument, NULL, OPTION_STOP_TIMEOUT                               \
    }

#define PID_HELP "  --pid PID           a running JVM; jhsdb-c list shows them\n"
#define READING_HELP                                                                               \
    "  --lines             load all native debug information: files, lines, inlined frames\n"      \
    "  --stop-timeout T    how long to wait for a thread that does not stop (default 1s)\n"
#define TARGET_HELP                                                                                \
    "TARGET is PID, --pid PID or --core FILE, with these options:\n" PID_HELP                      \
    "  --core FILE         a core dump of one\n"                                                   \
    "  --exe FILE          the core's program, if it has moved\n"                                  \
    "  --sysroot DIR       a copy of the file system that the core came from\n"                    \
    "  --lib-path DIR:...  where else to look for the core's libraries, or its moved "             \
    "JDK\n" READING_HELP

bool is_target_option(int option);
bool targets_take_option(struct targets *targets, int option, const char *value);

/* For a command with no other options. It leaves the operands in `words`. */
bool targets_parse_options(struct targets *targets, struct words *words);

/* Every operand is a target. */
bool targets_take_all(struct targets *targets, struct words operands);

/* Requires exactly one target. Unless an option gave it, it is removed from the operands. */
bool targets_take_one(struct targets *targets, struct words *operands);

/* The same, for a command that takes no other operand, and has no use for a core. */
bool targets_take_only_process(struct targets *targets, struct words operands, const char *command);

/* clhsdb's own way to name a core: EXECUTABLE CORE. */
bool targets_take_core(struct targets *targets, const char *exe, const char *core);

/* Adds each JVM that `list` shows. Fails if there is none. */
bool targets_add_running(struct targets *targets);

struct debuggee *target_open(const struct debuggee_options *target);

/* Prints the engine's warnings. Call it after each request. */
void report_warnings(struct debuggee *debuggee);
