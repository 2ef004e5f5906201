/* The file from which perf names generated code. */
#pragma once

#include "output/writer.h"
#include "stack/code_map.h"

void write_perf_map(struct writer *out, const code_map *map);
