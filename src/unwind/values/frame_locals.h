/* The variables of a walk's Java frames. The JVM must stand still. */
#pragma once

#include "unwind/walk.h"

/* For the frames just added, while the registers are still theirs. False without memory. */
bool add_interpreted_locals(struct walk *walk);
bool add_compiled_locals(struct walk *walk, const struct place *place);

/* Gives the stack its locals. */
void finish_locals(struct walk *walk, struct thread_stack *stack);
