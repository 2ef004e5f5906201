/* Runs of frames that repeat. */
#pragma once

#include "unwind/dump.h"

struct recursion {
    size_t first, period;
    size_t repeats; /* whole ones, the first included; 0 if there is no recursion */
};

static inline size_t recursion_end(struct recursion recursion) {
    return recursion.first + recursion.period * recursion.repeats;
}

/* The first from that frame on that is long enough to be worth folding. */
struct recursion next_recursion(const struct frame *frames, size_t count, size_t from);

/* The one with the most frames. */
struct recursion longest_recursion(const struct frame *frames, size_t count);
