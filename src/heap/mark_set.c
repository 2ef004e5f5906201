#include "heap/mark_set.h"

void mark_set_clear(struct mark_set *set) {
    for (size_t i = 0; i < set->blocks.count; i++)
        free(set->blocks.items[i]->pending);
    free(set->blocks.items);
    address_map_clear(&set->by_begin);
    memset(set, 0, sizeof *set);
}

struct mark_block *mark_set_add_block(struct mark_set *set, uint64_t begin) {
    struct mark_block *block = address_map_get(&set->by_begin, begin);
    if (block)
        return block;
    block = arena_alloc(&set->by_begin.arena, sizeof *block);
    struct mark_block **listed = block ? ARRAY_PUSH(&set->blocks) : NULL;
    if (!listed)
        return NULL;
    block->begin = begin;
    *listed = block;
    return address_map_put(&set->by_begin, begin, block) ? block : NULL;
}

uint64_t mark_set_next(const struct mark_set *set, struct range range,
                       const struct mark_block **last) {
    while (range.begin < range.end) {
        uint64_t begin = align_down(range.begin, MARK_BLOCK_BYTES);
        struct range part = {range.begin, MIN(begin + MARK_BLOCK_BYTES, range.end)};
        if (!*last || (*last)->begin != begin)
            *last = address_map_get(&set->by_begin, begin);
        range.begin = *last ? first_mark((*last)->bits, part) : part.end;
        if (range.begin < part.end)
            return range.begin;
    }
    return range.end;
}
