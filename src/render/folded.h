/* Folded stacks, the input of flame graph tools. A zeroed struct is an empty profile. */
#pragma once

#include "base/arena.h"
#include "base/writer.h"
#include "unwind/dump.h"

struct folded_profile {
    void *tree; /* a tsearch tree of the distinct stacks */
    struct arena arena;
};

void folded_deinit(struct folded_profile *profile);

/* Counts each thread's stack once. False without memory. */
bool folded_add(struct folded_profile *profile, const struct dump *dump);

/* One line for each distinct stack, sorted. */
void write_folded(struct writer *out, const struct folded_profile *profile);
