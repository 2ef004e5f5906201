/* Machine code, in the pages of JDK 25's clhsdb. */
#pragma once

#include "analysis/code/listing.h"
#include "base/writer.h"

/* The line that holds `marked` is pointed out, unless that is 0. */
void write_listing(struct writer *out, const struct listing *listing, uint64_t marked);
