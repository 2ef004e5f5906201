/* TARGET: the one place that knows how a JVM is named and opened. All report their own errors. */
#pragma once

#include "base/array.h"
#include "cli/arguments.h"
#include "stack/debuggee.h"

/* A zeroed struct is an empty list. */
struct targets {
    ARRAY_OF(struct debuggee_options) list;
};

#define AUTO_TARGETS __attribute__((cleanup(targets_deinit)))
void targets_deinit(struct targets *targets);

/* Put these among a command's long options, and pass their values on. */
#define TARGET_OPTIONS                                                                             \
    { "pid", required_argument, NULL, OPTION_PID }
bool is_target_option(int option);
bool targets_take_option(struct targets *targets, int option, const char *value);

/* Every operand is a target. */
bool targets_take_all(struct targets *targets, struct words operands);

/* Requires exactly one target. Unless an option gave it, it is removed from the operands. */
bool targets_take_one(struct targets *targets, struct words *operands);

/* Adds each JVM that `list` shows. Fails if there is none. */
bool targets_add_running(struct targets *targets);

struct debuggee *target_open(const struct debuggee_options *target);

/* Prints the engine's warnings. Call it after each request. */
void report_warnings(struct debuggee *debuggee);
