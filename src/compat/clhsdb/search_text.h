/* The answers of `search`, with our own detail on a line after each hit. */
#pragma once

#include "analysis/addresses/search.h"
#include "base/writer.h"

void write_stack_hits(struct writer *out, const struct search *search);

/* They are all in one blob. */
void write_blob_hits(struct writer *out, const struct search *search);
