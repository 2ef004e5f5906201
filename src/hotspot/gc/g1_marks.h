/*
 * The lower part of an old region can hold dead objects whose class was unloaded, so only the mark
 * bitmap tells where objects are (JDK-8210708). vmStructs has neither the bitmap nor that limit.
 */
#pragma once

#include "hotspot/gc/collectors.h"

/* The field of a region that holds the limit. Its size is 0 if either cannot be found. */
struct vm_field find_g1_marks(struct heap_reader *reader, const struct heap_summary *summary,
                              struct mark_bitmap *marks);
