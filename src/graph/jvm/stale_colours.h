#pragma once

#include "graph/jvm/heap_walk.h"

/* The object of one of ZGC's pointers that lacks the good colour, or LOST_OBJECT. */
uint64_t resolve_stale_colour(struct heap_walk *walk, uint64_t bits);
