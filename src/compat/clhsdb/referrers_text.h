/* The answer of revptrs. */
#pragma once

#include "analysis/heap/referrers.h"
#include "base/writer.h"

void write_referrers(struct writer *out, const struct referrers *found);

/* As jhsdb's `revptrs -c`: the objects of the path alone, each at the start of a line. */
void write_referrer_chain(struct writer *out, const struct referrers *found);
