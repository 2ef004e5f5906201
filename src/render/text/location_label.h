/* What an address is, in few enough words to follow it within a line. */
#pragma once

#include "base/writer.h"
#include "locate/location.h"

/* " <...>", or nothing for an unknown address. */
void write_location_label(struct writer *out, const struct location *location);
