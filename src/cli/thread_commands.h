#pragma once

#include "cli/commands.h"

struct jstack_options {
    bool mixed, verbose, locks;
};

/* The stacks of all threads in jhsdb's formats. `call->context` is a struct jstack_options. */
enum status print_jstack(const struct invocation *call);
