/* TARGET: the one place that knows how a JVM is named and opened. All report their own errors. */
#pragma once

#include "base/array.h"
#include "commands/framework/options.h"
#include "session/debuggee.h"

#define INSTEAD_OF_A_SERVER "run jhsdb-c on the JVM's own machine, through ssh or kubectl debug"

#define NO_TARGET_GIVEN                                                                            \
    "no target: give --core FILE, --all or the PID of a JVM; jhsdb-c list shows them"

/* A zeroed struct is an empty list. */
struct targets {
    ARRAY_OF(struct debuggee_options) list;
    struct debuggee_options shared; /* from the options that apply to every target */
    const char *heap_dump; /* an HPROF file in place of any, for a command that reads one */
};

void targets_deinit(struct targets *targets);

extern const struct command_option OPTIONS_OF_TARGET[];
bool is_option_of_core(const struct command_option *option);

/* Takes from the operands as many targets as the command has a use for. */
bool take_targets(struct invocation *call);

/* clhsdb's own way to name a core: EXECUTABLE CORE. */
bool targets_take_core(struct targets *targets, const char *exe, const char *core);

/* Adds each JVM that `list` shows. Fails if there is none. */
bool targets_add_running(struct targets *targets);

struct crash_log;

/* If --core names an hs_err file, it sets `log` and returns NULL. */
struct debuggee *target_open(const struct debuggee_options *target, struct crash_log **log);

/* Prints the engine's warnings. Call it after each request. */
void report_warnings(struct debuggee *debuggee);
