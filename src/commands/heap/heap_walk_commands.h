/* The heap's commands that others run as steps. commands/all.h has the rest. */
#pragma once

#include "commands/framework/command.h"

extern const struct command HEAP_REPORT_STEP, CLSTATS_STEP, LOADER_SUMS_STEP, FINALIZERINFO_STEP;

/* Those of DUMPHEAP_COMMAND. */
struct heap_dump_options {
    const char *path;    /* NULL for jhsdb's default */
    uint64_t gzip_level; /* 0 for none */
};

#define HIGHEST_GZIP_LEVEL 9
#define GZIP_LEVEL_NOUN "level of compression"
#define HOLD_HELP "A live JVM is stopped while its heap is copied.\n"

bool search_heap(struct invocation *call, uint64_t value, bool wants_every_place);
