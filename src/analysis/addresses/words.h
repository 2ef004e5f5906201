/* Words of the target's memory. */
#pragma once

#include "session/debuggee.h"

struct memory_words {
    uint64_t address;
    uint64_t *values;
    size_t count;
    const struct location *locations; /* optional: what each value points to */
};

/* Fills `values`. If it fails, `count` becomes the number that could be read before that. */
bool memory_words_read(struct debuggee *debuggee, struct memory_words *words, struct error *error);
