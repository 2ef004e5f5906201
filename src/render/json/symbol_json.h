#pragma once

#include "base/writer.h"

/* A struct symbol_address. */
void render_symbol_json(struct writer *out, const void *result);
