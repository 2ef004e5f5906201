/*
 * Whether the code that a walk has read is what a thread ran when its stack was copied.
 *
 * An nmethod or a class that is on a stack is freed only after a later operation of the VM thread.
 * So it is the same if there has been none, or if it was already known before the copy.
 */
#pragma once

#include "base/address_map.h"
#include "target/process/procfs.h"
#include "unwind/dump.h"

struct view;

/* Set the first two, and zero the rest. */
struct code_history {
    struct view *view;
    int vm_schedule_file; /* of the VM thread; -1 if it was not found */
    struct schedule vm_schedule;
    uint64_t collections;
    uint64_t quiet_since_ns;
    uint64_t reads; /* of blobs and methods, when those of a stack were last noted */
    struct address_map seen;
};

/* The more often this is called, the fewer copies are in doubt. */
void code_history_advance(struct code_history *history);

static inline bool has_been_quiet_since(const struct code_history *history, uint64_t time_ns) {
    return time_ns > history->quiet_since_ns;
}

/* For a stack that has just been walked. */
bool code_was_there(struct code_history *history, const struct thread_stack *stack,
                    uint64_t copied_ns);

void code_history_deinit(struct code_history *history);
