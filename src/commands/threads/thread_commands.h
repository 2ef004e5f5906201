#pragma once

#include "commands/framework/command.h"

struct jstack_options {
    bool mixed, verbose, locks;
};

/* The stacks of all threads in jhsdb's formats. `call->context` is a struct jstack_options. */
enum status print_jstack(const struct invocation *call);

/* Whether that line of the command surely looks at every virtual thread, without showing them. */
bool searches_virtual_threads(const struct command *command, const char *line);
