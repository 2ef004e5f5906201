/* Takes a snapshot of a live JVM or of a core, and writes it. docs/snapshots.md has its format. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "formats/core/core_writer.h"
#include "target/snapshot/snapshot.h"

struct snapshot_options {
    bool all_virtual; /* the unmounted virtual threads even if they are many */
    bool heap;        /* a live JVM must be held, or be a frozen copy, until it is written */
};

/* Zero it first, and clear it even after a failure. It must not outlive the debuggee. */
struct taken_snapshot {
    bool is_heap_copied; /* set by the caller: a copy with READS_EVERYTHING stands in for the JVM */
    const struct dump *dump; /* the debuggee's own, with its findings, until its next request */
    struct debuggee *copy;   /* of the snapshot, which can be asked for more until it is written */
    uint64_t pause_us;
};

/* For one with a heap: takes its stacks and findings ahead, before a copied JVM is let go. */
bool snapshot_dump_held(struct taken_snapshot *taken, struct debuggee *debuggee,
                        struct virtual_index *index, struct error *error);

bool snapshot_take(struct taken_snapshot *taken, struct debuggee *debuggee,
                   struct snapshot_options options, struct error *error);

/* Returns its size before any compression, or 0. */
uint64_t snapshot_write(struct taken_snapshot *taken, struct output_stream *out,
                        struct core_progress progress, struct error *error);

void taken_snapshot_clear(struct taken_snapshot *taken);
