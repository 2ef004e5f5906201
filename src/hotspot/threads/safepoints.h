/* Whether the VM is waiting for threads to stop, and what for. vmStructs tells little of this. */
#pragma once

#include "hotspot/threads/threads.h"

/* Looks for what the next three need. That takes a millisecond, so do it before a stop. */
void safepoints_prepare(struct view *view, const struct java_threads *threads);

/* Whether it still runs Java or VM code after being asked to stop. Reads past the cache. */
bool thread_is_overdue(struct view *view, const struct java_thread *thread);

/* Tells the operation that the VM is in or is starting. 0 if there is none, or no symbol for it. */
uint64_t vm_operation_now(struct view *view);

/* "G1CollectFull", or NULL. */
const char *vm_operation_name(struct view *view, uint64_t operation);
