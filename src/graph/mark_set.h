/*
 * A set of objects' addresses. It takes a 64th of the parts of the heap that it has any in. Past
 * 32 MiB that is a temporary file's, which the kernel can evict, so that we starve no target.
 */
#pragma once

#include "base/address_map.h"
#include "base/array.h"
#include "base/error.h"
#include "base/util.h"

#define MARK_BLOCK_BYTES (256 * KIB)
#define MARK_BLOCK_WORDS (MARK_BLOCK_BYTES / WORD / 64)

struct mark_block {
    uint64_t begin;
    struct mark_block *pending; /* a second set of bits: what marking has yet to scan */
    uint64_t bits[MARK_BLOCK_WORDS];
};

/* A zeroed struct is empty. */
struct mark_set {
    struct address_map by_begin;
    ARRAY_OF(struct mark_block *) blocks;
    struct mark_block *recent[4096];
    struct mark_block *spares; /* linked by `pending` */
    size_t made;
    FILE *file;
    ARRAY_OF(struct mark_block *) mappings; /* of the file */
};

void mark_set_clear(struct mark_set *set);

/* An empty block that is no part of the set, and the way back for one that is empty again. */
struct mark_block *mark_set_borrow(struct mark_set *set);
void mark_set_give_back(struct mark_set *set, struct mark_block *block);

/* The error for when any of these gives NULL. Returns false. */
bool no_room_for_marks(struct error *error);

struct mark_block *mark_set_add_block(struct mark_set *set, uint64_t begin);

static inline struct mark_block *mark_set_block(struct mark_set *set, uint64_t address) {
    uint64_t begin = align_down(address, MARK_BLOCK_BYTES);
    struct mark_block **recent = &set->recent[address / MARK_BLOCK_BYTES % COUNT_OF(set->recent)];
    if (!*recent || (*recent)->begin != begin)
        *recent = mark_set_add_block(set, begin);
    return *recent;
}

/* Whether it has lately been asked for the block of the address. */
static inline bool mark_set_is_near(const struct mark_set *set, uint64_t address) {
    const struct mark_block *recent =
        set->recent[address / MARK_BLOCK_BYTES % COUNT_OF(set->recent)];
    return recent && recent->begin == align_down(address, MARK_BLOCK_BYTES);
}

/* Of either set of a block. Returns whether it had been set. */
static inline bool change_mark(uint64_t *bits, uint64_t address, bool is_set) {
    uint64_t *word = &bits[address % MARK_BLOCK_BYTES / WORD / 64];
    uint64_t bit = (uint64_t)1 << address / WORD % 64, old = *word;
    *word = is_set ? old | bit : old & ~bit;
    return old & bit;
}

/* The first that is set in `range`, which lies in one block; else its end. */
static inline uint64_t first_mark(const uint64_t *bits, struct range range) {
    for (uint64_t at = range.begin; at < range.end; at = align_up(at + 1, 64 * WORD)) {
        uint64_t rest = bits[at % MARK_BLOCK_BYTES / WORD / 64] >> at / WORD % 64;
        if (rest)
            return MIN(at + (uint64_t)__builtin_ctzll(rest) * WORD, range.end);
    }
    return range.end;
}

/* The same for any range. Several threads may ask at once, each with a `last` of its own. */
uint64_t mark_set_next(const struct mark_set *set, struct range range,
                       const struct mark_block **last);

static inline bool mark_set_has(const struct mark_set *set, uint64_t address) {
    const struct mark_block *last = NULL;
    return mark_set_next(set, (struct range){address, address + WORD}, &last) == address;
}
