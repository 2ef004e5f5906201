/* Machine code, in the pages of JDK 25's clhsdb. */
#pragma once

#include "inspect/listing.h"
#include "output/writer.h"

/* The line that holds `marked` is pointed out, unless that is 0. */
void write_listing(struct writer *out, const struct listing *listing, uint64_t marked);
