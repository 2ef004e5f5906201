/* The references that a stack holds. These return false only without memory. */
#pragma once

#include "unwind/walk.h"

/* Of the frame that was just added. */
bool add_interpreted_references(struct walk *walk);
bool add_compiled_references(struct walk *walk, const struct place *place);

/* Those of the native method that made this call into Java. */
bool add_outer_handles(struct walk *walk, uint64_t call_wrapper);

/* After the walk: whatever may be one, in registers and where frames were not understood. */
bool add_loose_references(struct walk *walk);
