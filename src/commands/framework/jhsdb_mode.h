/* LEGACY. What jhsdb's one-shot modes share: its options, its banner, and one shell for their
 * steps. */
#pragma once

#include "commands/framework/command.h"

struct mode_option {
    const char *name; /* without its dashes */
    bool takes_value;
    const char *given; /* set by parsing: its value, or "" for a flag; NULL if it was not given */
};

/* Takes the target, and these options. Reports its own errors, which are STATUS_USAGE. */
bool jhsdb_mode_parse(struct words arguments, struct mode_option *options, size_t count,
                      struct debuggee_options *target);

struct mode_step {
    enum command_need need;
    enum status (*run)(const struct invocation *call);
    const void *context; /* for `call->context` */
};

/* Opens the target, prints the banner, and runs each step. */
enum status jhsdb_mode_run(const struct debuggee_options *target, const struct mode_step *steps,
                           size_t count);

#define JVM_OPTIONS_HELP "Options for jhsdb's own JVM, such as -J-Xmx4g, are ignored.\n"
