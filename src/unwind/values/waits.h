/* What a walked thread waits for: a monitor, a park blocker or a class. */
#pragma once

#include "unwind/walk.h"

/* Adds that to the locks of its frames, and gives the stack all of them. */
void finish_locks(struct walk *walk, struct thread_stack *stack);
