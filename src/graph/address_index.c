#include "graph/address_index.h"

static bool add_block(struct address_index *index, uint64_t address) {
    struct index_block ***table = &index->tables[address >> INDEX_TABLE_SHIFT];
    *table = *table ?: arena_array(&index->arena, BLOCKS_PER_TABLE, sizeof(void *));
    struct index_block *block = *table ? arena_alloc(&index->arena, sizeof *block) : NULL;
    if (!block || !ARRAY_APPEND(&index->blocks, &block, 1))
        return false;
    block->begin = align_down(address, 1 << INDEX_BLOCK_SHIFT);
    (*table)[(address >> INDEX_BLOCK_SHIFT) % BLOCKS_PER_TABLE] = block;
    return true;
}

void index_adder_flush(struct index_adder *adder) {
    if (adder->group)
        __atomic_fetch_or(&adder->group->bits, adder->bits, __ATOMIC_RELAXED);
    adder->bits = 0;
}

bool index_adder_move(struct address_index *index, struct index_adder *adder, uint64_t address) {
    index_adder_flush(adder);
    if (adder->group && !((address ^ adder->group_begin) >> INDEX_BLOCK_SHIFT)) {
        adder->group +=
            (int64_t)((address >> INDEX_GROUP_SHIFT) - (adder->group_begin >> INDEX_GROUP_SHIFT));
    } else {
        pthread_mutex_lock(&index->lock);
        if (!(adder->group = index_group_of(index, address)) &&
            !(address >> INDEXED_ADDRESS_BITS) && add_block(index, address))
            adder->group = index_group_of(index, address);
        pthread_mutex_unlock(&index->lock);
    }
    adder->group_begin = address;
    return adder->group != NULL;
}

static int compare_blocks(const void *left, const void *right) {
    const struct index_block *a = *(struct index_block *const *)left,
                             *b = *(struct index_block *const *)right;
    return (a->begin > b->begin) - (a->begin < b->begin);
}

void address_index_seal(struct address_index *index) {
    if (index->blocks.count)
        qsort(index->blocks.items, index->blocks.count, sizeof(void *), compare_blocks);
    for (size_t i = 0; i < index->blocks.count; i++) {
        struct index_group *groups = index->blocks.items[i]->groups;
        for (size_t j = 0; j < GROUPS_PER_BLOCK; j++) {
            groups[j].rank = (uint32_t)index->count;
            index->count += count_bits(groups[j].bits);
        }
    }
}

void address_index_clear(struct address_index *index) {
    free(index->blocks.items);
    arena_clear(&index->arena);
    memset(index, 0, sizeof *index);
}

static const struct index_group *group_numbered(const struct address_index *index, size_t number) {
    return &index->blocks.items[number / GROUPS_PER_BLOCK]->groups[number % GROUPS_PER_BLOCK];
}

uint64_t address_of_rank(const struct address_index *index, uint32_t rank) {
    size_t low = 0;
    for (size_t high = index->blocks.count * GROUPS_PER_BLOCK; high - low > 1;) {
        size_t middle = low + (high - low) / 2;
        *(group_numbered(index, middle)->rank <= rank ? &low : &high) = middle;
    }
    uint32_t bits = group_numbered(index, low)->bits;
    for (uint32_t skipped = group_numbered(index, low)->rank; skipped < rank; skipped++)
        bits &= bits - 1;
    return index->blocks.items[low / GROUPS_PER_BLOCK]->begin +
           (low % GROUPS_PER_BLOCK << INDEX_GROUP_SHIFT) + (uint64_t)__builtin_ctz(bits) * WORD;
}
