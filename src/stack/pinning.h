/* Where a mounted virtual thread ends and its carrier begins, and what keeps it mounted. */
#pragma once

#include "hotspot/jvm.h"
#include "stack/dump.h"

/* For a stack that has its frames and locks. */
void describe_mounting(const struct jvm *jvm, struct thread_stack *stack);
