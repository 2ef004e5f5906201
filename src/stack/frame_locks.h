/* The locks that a walk's frames hold or wait for. None are added unless the walker reads them. */
#pragma once

#include "stack/walk.h"

/* For the frames that were just added, while the registers are still theirs. False without memory.
 */
bool add_interpreted_locks(struct walk *walk);
bool add_compiled_locks(struct walk *walk, const struct place *place, uint64_t pc);

/* Whether the frames from that index, the innermost Java one, are in the middle of taking a lock.
 */
bool is_entering_monitor(const struct walk *walk, size_t first_java);

/* Adds what the thread waits for, and gives the stack its locks. */
void settle_locks(struct walk *walk, struct thread_stack *stack);
