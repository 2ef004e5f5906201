/* Where a mounted virtual thread ends and its carrier begins, and what keeps it mounted. */
#pragma once

#include "hotspot/view.h"
#include "unwind/dump.h"

/* For a stack that has its frames and locks. */
void describe_mounting(const struct view *view, struct thread_stack *stack);
