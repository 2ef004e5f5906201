/* `findpc --format json`: one line for each address, as docs/json.md describes it. */
#pragma once

#include "output/writer.h"
#include "stack/location.h"

void write_locations_json(struct writer *out, const struct location *locations, size_t count);
