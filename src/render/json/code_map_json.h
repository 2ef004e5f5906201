#pragma once

#include "base/writer.h"

/* A code_map, with a line for each piece of code. */
void render_code_map_json(struct writer *out, const void *result);
