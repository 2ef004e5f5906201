#pragma once

#include "base/writer.h"

/* A struct symbol_address, whose address is 0 if there is no such symbol. */
void render_symbol_text(struct writer *out, const void *result);
