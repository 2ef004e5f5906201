/* The answer of revptrs. */
#pragma once

#include "analysis/heap/referrers.h"
#include "base/writer.h"

void render_referrers_text(struct writer *out, const void *result);
