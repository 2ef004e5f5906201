#include "analysis/addresses/printed_addresses.h"

#define BITS 64
#define BITMAP_WORDS (PRINTED_BLOCK_BYTES / WORD / BITS)

struct block {
    uint64_t generation; /* of `latest` */
    uint64_t ever[BITMAP_WORDS], latest[BITMAP_WORDS];
};

static size_t word_of(uint64_t address) {
    return address % PRINTED_BLOCK_BYTES / WORD / BITS;
}

static uint64_t bit_of(uint64_t address) {
    return (uint64_t)1 << address / WORD % BITS;
}

static struct block *block_of(const struct printed_addresses *printed, uint64_t address) {
    return address_map_get(&printed->blocks, align_down(address, PRINTED_BLOCK_BYTES));
}

/* What is forgotten must not pass for an address that was never printed. */
static void evict_blocks(struct printed_addresses *printed) {
    printed->evicted = printed->extent;
    address_map_clear(&printed->blocks);
    printed->block_count = 0;
}

/* NULL without memory. */
static struct block *add_block(struct printed_addresses *printed, uint64_t address) {
    uint64_t begin = align_down(address, PRINTED_BLOCK_BYTES), end = begin + PRINTED_BLOCK_BYTES;
    if (printed->block_count == MAX_PRINTED_BLOCKS)
        evict_blocks(printed);
    if (!range_size(printed->extent)) {
        printed->extent.begin = begin;
        printed->first_generation = printed->generation;
    }
    printed->extent =
        (struct range){MIN(printed->extent.begin, begin), MAX(printed->extent.end, end)};
    struct block *block = arena_alloc(&printed->blocks.arena, sizeof *block);
    if (!block || !address_map_put(&printed->blocks, begin, block)) {
        evict_blocks(printed);
        return NULL;
    }
    printed->block_count++;
    return block;
}

void printed_addresses_add(struct printed_addresses *printed, uint64_t address) {
    struct block *block = block_of(printed, address) ?: add_block(printed, address);
    if (!block)
        return;
    if (block->generation != printed->generation)
        memset(block->latest, 0, sizeof block->latest);
    block->generation = printed->generation;
    block->ever[word_of(address)] |= bit_of(address);
    block->latest[word_of(address)] |= bit_of(address);
}

enum address_age printed_address_age(const struct printed_addresses *printed, uint64_t address) {
    const struct block *block = block_of(printed, address);
    if (block && block->ever[word_of(address)] & bit_of(address))
        return block->generation == printed->generation &&
                       block->latest[word_of(address)] & bit_of(address)
                   ? ADDRESS_FRESH
                   : ADDRESS_STALE;
    if (!range_contains(printed->evicted, address))
        return ADDRESS_NEVER_PRINTED;
    return printed->first_generation == printed->generation ? ADDRESS_FRESH : ADDRESS_STALE;
}

void printed_addresses_clear(struct printed_addresses *printed) {
    address_map_clear(&printed->blocks);
    *printed = (struct printed_addresses){0};
}
