/* `findpc --format json`: one line for each address, as docs/json.md describes it. */
#pragma once

#include "base/writer.h"
#include "locate/location.h"

void write_locations_json(struct writer *out, const struct location *locations, size_t count);
