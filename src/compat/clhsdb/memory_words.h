/* Words of target memory, as clhsdb's `examine` and `mem` show them. */
#pragma once

#include "base/writer.h"
#include "locate/location.h"

#define EXAMINE_WORDS_PER_LINE 3

struct memory_words {
    uint64_t address;
    const uint64_t *values;
    size_t count;
    const struct location *locations; /* optional: what each value points to */
};

void write_memory_words(struct writer *out, const struct memory_words *words, size_t per_line);
