/* What snapshot and watch share. */
#pragma once

#include "analysis/snapshot/snapshot_taking.h"
#include "commands/framework/command.h"

struct snapshot_result {
    const char *path; /* NULL if the snapshot itself has gone to standard output */
    int pid;
    size_t threads;
    uint64_t bytes, pause_us;
    bool has_heap;
};

/* Takes one of the shell's JVM, and writes it unless it is too large. Set the result's path first.
 */
bool snapshot_to(struct invocation *call, int fd, struct snapshot_options options,
                 uint64_t most_bytes, struct snapshot_result *result);
