/* The file from which perf names generated code. */
#pragma once

#include "analysis/code/code_map.h"
#include "base/writer.h"

void write_perf_map(struct writer *out, const code_map *map);
