/* The heap addresses that a session has printed, and which of them still hold. */
#pragma once

#include "base/address_map.h"
#include "base/util.h"

/* Each has a bit for every word in it. Together they take 20 MB at most. */
#define PRINTED_BLOCK_BYTES (16 * KIB)
#define MAX_PRINTED_BLOCKS 32768

/* A zeroed struct has none. */
struct printed_addresses {
    struct address_map blocks;
    size_t block_count;
    uint64_t generation;
    struct range extent; /* of all blocks so far */
    uint64_t first_generation;
    struct range evicted; /* for lack of room. All of it counts as printed in that generation */
};

enum address_age { ADDRESS_NEVER_PRINTED, ADDRESS_FRESH, ADDRESS_STALE };

void printed_addresses_add(struct printed_addresses *printed, uint64_t address);
enum address_age printed_address_age(const struct printed_addresses *printed, uint64_t address);

/* Makes them all stale, until they are added again. */
static inline void printed_addresses_expire(struct printed_addresses *printed) {
    printed->generation++;
}

void printed_addresses_clear(struct printed_addresses *printed);
