/* Which mappings of a core belong to one loading of a file. */
#pragma once

#include "target/target.h"

/*
 * For each mapping that has a path, the nearest at or before it that maps the start of that file,
 * or failing that the first of the file. NULL without memory; else free it.
 */
const struct mapping **find_first_mappings(const struct target *target);
