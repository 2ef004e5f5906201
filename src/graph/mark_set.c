#include "graph/mark_set.h"

#include <fcntl.h>
#include <sys/mman.h>

#include "base/input/scratch_file.h"

/* This many blocks are a whole number of pages, of any size. */
#define BLOCKS_PER_MAPPING 4096
#define MAPPING_BYTES (BLOCKS_PER_MAPPING * sizeof(struct mark_block))
#define BLOCKS_IN_MEMORY ((size_t)2 * BLOCKS_PER_MAPPING)

void mark_set_clear(struct mark_set *set) {
    for (size_t i = 0; i < set->mappings.count; i++)
        munmap(set->mappings.items[i], MAPPING_BYTES);
    free(set->mappings.items);
    fclose_variable(&set->file);
    free(set->blocks.items);
    address_map_clear(&set->by_begin);
    memset(set, 0, sizeof *set);
}

bool no_room_for_marks(struct error *error) {
    return error_set(error, ERROR_NO_MEMORY,
                     "no room to mark objects, in memory or in a file in %s", scratch_folder());
}

/* The space is taken at once, since a full disk would otherwise be a SIGBUS. */
static bool extend_file(struct mark_set *set) {
    off_t end = (off_t)(set->mappings.count * MAPPING_BYTES);
    set->file = set->file ?: scratch_file_open();
    if (!set->file || posix_fallocate(fileno(set->file), end, MAPPING_BYTES) != 0)
        return false;
    struct mark_block *blocks =
        mmap(NULL, MAPPING_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED, fileno(set->file), end);
    if (blocks == MAP_FAILED)
        return false;
    if (ARRAY_APPEND(&set->mappings, &blocks, 1))
        return true;
    munmap(blocks, MAPPING_BYTES);
    return false;
}

struct mark_block *mark_set_borrow(struct mark_set *set) {
    struct mark_block *block = set->spares;
    size_t index = set->made % BLOCKS_PER_MAPPING;
    if (block) {
        set->spares = block->pending;
        block->pending = NULL;
        return block;
    }
    if (set->made < BLOCKS_IN_MEMORY)
        block = arena_alloc(&set->by_begin.arena, sizeof *block);
    else if (index || extend_file(set))
        block = &set->mappings.items[set->mappings.count - 1][index];
    set->made += block != NULL;
    return block;
}

void mark_set_give_back(struct mark_set *set, struct mark_block *block) {
    block->pending = set->spares;
    set->spares = block;
}

struct mark_block *mark_set_add_block(struct mark_set *set, uint64_t begin) {
    struct mark_block *block = address_map_get(&set->by_begin, begin);
    if (block)
        return block;
    block = mark_set_borrow(set);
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
