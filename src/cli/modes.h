/* The program's subcommands. */
#pragma once

#include "cli/console.h"
#include "cli/words.h"

struct mode {
    const char *name, *operands, *summary;
    const char *details; /* whole lines: its own options, as in arguments.h, and then examples */
    enum status (*run)(struct words arguments); /* which start with its name */
};

#define JVM_OPTIONS_HELP "Options for jhsdb's own JVM, such as -J-Xmx4g, are ignored.\n"

/* Each is in the file of its name; clhsdb is with attach. */
extern const struct mode STACK_MODE, FINDPC_MODE, SAMPLE_MODE, PERFMAP_MODE, ANNOTATE_MODE,
    ATTACH_MODE, CLHSDB_MODE, JSTACK_MODE, JINFO_MODE, JSNAP_MODE, JMAP_MODE, LIST_MODE;

/* In the order of --help, and followed by NULL. */
extern const struct mode *const MODES[];

/* NULL if there is none. */
const struct mode *find_mode(const char *name);

enum status unknown_mode(const char *name);
