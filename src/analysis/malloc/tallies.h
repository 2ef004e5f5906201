/* Chunks counted by their size. A zeroed struct has none. */
#pragma once

#include "analysis/malloc/malloc_report.h"

#define SMALL_SIZES 256

struct tally {
    struct chunk_group group; /* its `total.bytes` is not kept up */
    uint64_t skipped;         /* a mask: chunks are sampled when their count has none of its bits */
};

struct tallies {
    struct tally *small[SMALL_SIZES];
    struct address_map by_size;
    ARRAY_OF(struct tally *) all;
};

void tallies_clear(struct tallies *tallies);

/* NULL without memory. */
struct tally *tally_for(struct tallies *tallies, uint64_t size);

void tally_sample(struct tally *tally, uint64_t address);

/* These are false without memory. */
static inline bool tally_chunk(struct tallies *tallies, uint64_t address, uint64_t size,
                               uint64_t resident) {
    struct tally *tally = size / 16 < SMALL_SIZES ? tallies->small[size / 16] : NULL;
    if (!tally && !(tally = tally_for(tallies, size)))
        return false;
    tally->group.total.resident += resident;
    if (!(++tally->group.total.count & tally->skipped))
        tally_sample(tally, address);
    return true;
}

bool tallies_merge(struct tallies *sum, const struct tallies *added);
