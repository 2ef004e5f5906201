/* Machine code, with what the compiler has noted of it. */
#pragma once

#include "base/writer.h"

void render_listing_json(struct writer *out, const void *result); /* struct listing */
