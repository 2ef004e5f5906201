/* The locks that a walk's frames hold. None are added unless the walker reads them. */
#pragma once

#include "unwind/walk.h"

static inline bool reads_locks(const struct walk *walk) {
    return walk->walker->reads_locks && walk->view->layout->has[NEED_LOCKS];
}

/* These three are false without memory. */
bool add_lock(struct walk *walk, struct frame_lock lock);

/* For the frames that were just added, while the registers are still theirs. */
bool add_interpreted_locks(struct walk *walk);
bool add_compiled_locks(struct walk *walk, const struct place *place, uint64_t pc);

/* Whether the innermost Java frame, at that index, is in the middle of taking a lock. */
bool is_entering_monitor(const struct walk *walk, size_t first_java);
