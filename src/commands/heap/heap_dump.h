/* `dumpheap` and `jmap --binaryheap`. */
#pragma once

#include "commands/framework/command.h"

struct heap_dump_options {
    const char *path; /* NULL for jhsdb's default */
    int gzip_level;   /* 0 for none */
};

/* Reports its own errors. */
bool parse_gzip_level(const char *text, struct heap_dump_options *options);

/* It is NEEDS_INSTANT, and `call->context` has the options. */
enum status dump_heap(const struct invocation *call);
