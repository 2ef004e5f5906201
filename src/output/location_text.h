/* What an address is, in the words of JDK 25's clhsdb, with our own detail on following lines. */
#pragma once

#include "output/writer.h"
#include "stack/location.h"

/* The answer of `findpc`. */
void write_location_text(struct writer *out, const struct location *location);

/* A shorter answer for one line of `mem -v`, without the address or a newline. */
void write_location_summary(struct writer *out, const struct location *location);
