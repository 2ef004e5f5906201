/*
 * Numbers a set of addresses from 0, in their order, with a bitmap and counts. It takes a 32nd of
 * the parts of the heap that it has any in. The addresses are multiples of WORD.
 */
#pragma once

#include <pthread.h>

#include "base/arena.h"
#include "base/array.h"
#include "base/util.h"

#define NO_RANK UINT32_MAX
#define INDEXED_ADDRESS_BITS 48

enum { INDEX_GROUP_SHIFT = 8, INDEX_BLOCK_SHIFT = 18, INDEX_TABLE_SHIFT = 34 };
#define GROUPS_PER_BLOCK (1 << (INDEX_BLOCK_SHIFT - INDEX_GROUP_SHIFT))
#define BLOCKS_PER_TABLE (1 << (INDEX_TABLE_SHIFT - INDEX_BLOCK_SHIFT))

struct index_group {
    uint32_t bits, rank; /* for 32 words, and that of the first of those that is in the set */
};

struct index_block {
    uint64_t begin;
    struct index_group groups[GROUPS_PER_BLOCK];
};

/* A zeroed one is empty. */
struct address_index {
    struct index_block **tables[1 << (INDEXED_ADDRESS_BITS - INDEX_TABLE_SHIFT)];
    ARRAY_OF(struct index_block *) blocks; /* ascending, once it is sealed */
    uint64_t count;                        /* likewise */
    pthread_mutex_t lock;
    struct arena arena;
};

/* Several threads may add at once, each with a zeroed one of these. */
struct index_adder {
    struct index_group *group;
    uint64_t group_begin;
    uint32_t bits;
};

/* False without memory, and for an address of more than INDEXED_ADDRESS_BITS. */
bool index_adder_move(struct address_index *index, struct index_adder *adder, uint64_t address);

/* Call it after the last address. */
void index_adder_flush(struct index_adder *adder);

/* It is quickest in the order of the addresses. */
static inline bool address_index_add(struct address_index *index, struct index_adder *adder,
                                     uint64_t address) {
    if ((!adder->group || (address ^ adder->group_begin) >> INDEX_GROUP_SHIFT) &&
        !index_adder_move(index, adder, address))
        return false;
    adder->bits |= 1U << address / WORD % 32;
    return true;
}

/* Ends the adding. The ranks hold only if the count is below NO_RANK. */
void address_index_seal(struct address_index *index);

void address_index_clear(struct address_index *index);

/* NULL if it has nothing near. */
static inline struct index_group *index_group_of(const struct address_index *index,
                                                 uint64_t address) {
    struct index_block **table =
        address >> INDEXED_ADDRESS_BITS ? NULL : index->tables[address >> INDEX_TABLE_SHIFT];
    struct index_block *block =
        table ? table[(address >> INDEX_BLOCK_SHIFT) % BLOCKS_PER_TABLE] : NULL;
    return block ? &block->groups[(address >> INDEX_GROUP_SHIFT) % GROUPS_PER_BLOCK] : NULL;
}

/* x86_64's baseline lacks the instruction, and GCC's builtin would then be a call. */
static inline uint32_t count_bits(uint32_t bits) {
    bits -= bits >> 1 & 0x55555555;
    bits = (bits & 0x33333333) + (bits >> 2 & 0x33333333);
    return ((bits + (bits >> 4)) & 0x0f0f0f0f) * 0x01010101 >> 24;
}

/* NO_RANK unless it is in the set. */
static inline uint32_t rank_of_address(const struct address_index *index, uint64_t address) {
    const struct index_group *group = index_group_of(index, address);
    uint32_t bit = 1U << address / WORD % 32;
    return group && group->bits & bit && address % WORD == 0
               ? group->rank + count_bits(group->bits & (bit - 1))
               : NO_RANK;
}

uint64_t address_of_rank(const struct address_index *index, uint32_t rank);
