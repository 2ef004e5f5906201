/* What the names of a pool's threads have in common. */
#pragma once

#include "base/arena.h"

/* "pool-*-thread-*" for "pool-3-thread-17". A digit within a word, as in "C2", is part of it. */
const char *name_pattern(struct arena *arena, const char *name);
