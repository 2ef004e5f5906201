/*
 * A thread inside the VM may have taken memory that has no header yet: a large array that it is
 * clearing, or a TLAB that nothing describes. What lies there looks like damage, or like objects.
 */
#pragma once

#include "session/inspection.h"

bool may_be_allocating(struct inspection *inspection, const struct thread_stack *thread);

/*
 * Lets such threads go on alone for some milliseconds, and repeats the inspection. `are_done` says
 * that any which are still inside the VM wait there with no memory taken.
 */
bool let_allocations_finish(struct inspection *inspection, bool *are_done, struct error *error);
