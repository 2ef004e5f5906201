/* Parts of the heap that were read lately, for references that lead back and forth. */
#pragma once

#include "hotspot/objects/object_size.h"

#define CACHE_LINE_BYTES (8 * KIB)
#define CACHE_SET_BITS 10
#define CACHE_WAYS 4

/* A zeroed struct is empty. It takes 35 MB once it is full. */
struct heap_cache {
    struct cache_set {
        uint64_t begins[CACHE_WAYS];
        uint32_t sizes[CACHE_WAYS];
        unsigned oldest;
    } sets[1 << CACHE_SET_BITS];
    /* The head of any object that begins in a line is in it. */
    uint8_t lines[1 << CACHE_SET_BITS][CACHE_WAYS][CACHE_LINE_BYTES + OBJECT_HEAD_BYTES];
};

/* Valid until the next call. NULL if they are not all in one line, or cannot be read. */
static inline const uint8_t *heap_cache_get(struct heap_cache *cache, struct target *target,
                                            uint64_t address, size_t size) {
    uint64_t begin = align_down(address, CACHE_LINE_BYTES);
    size_t index = address / CACHE_LINE_BYTES * 0x9e3779b97f4a7c15 >> (64 - CACHE_SET_BITS);
    struct cache_set *set = &cache->sets[index];
    unsigned way = 0;
    while (way < CACHE_WAYS && set->begins[way] != begin)
        way++;
    if (way == CACHE_WAYS) {
        way = set->oldest++ % CACHE_WAYS;
        struct span span = {begin, cache->lines[index][way], sizeof cache->lines[0][0], 0};
        target->operations->read(target, &span, 1);
        set->begins[way] = begin;
        set->sizes[way] = (uint32_t)span.done;
    }
    return address + size <= begin + set->sizes[way] ? cache->lines[index][way] + (address - begin)
                                                     : NULL;
}
