/* Machine code, in the pages of JDK 25's clhsdb. */
#pragma once

#include "base/writer.h"

void render_listing_text(struct writer *out, const void *result); /* struct listing */
