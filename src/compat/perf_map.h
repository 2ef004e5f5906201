/* The file from which perf names generated code. */
#pragma once

#include "analysis/code/code_map.h"
#include "base/writer.h"

/* A code_map. */
void render_perf_map(struct writer *out, const void *result);
