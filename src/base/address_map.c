/* Open addressing with linear probing: a look-up usually touches one line of the cache. */
#include "base/address_map.h"

#include "base/large_block.h"

#define FIRST_BITS 4

struct address_map_slot {
    uint64_t key;
    const void *value; /* NULL if the slot is free */
};

static size_t slot_count(const struct address_map *map) {
    return map->slots ? (size_t)1 << map->bits : 0;
}

/* The key's own, or the free one where it belongs. */
static struct address_map_slot *slot_of(const struct address_map *map, uint64_t key) {
    /* A product alone would crowd together the keys of some strides. */
    uint64_t hash = key * UINT64_C(0x9e3779b97f4a7c15);
    hash = (hash ^ hash >> 32) * UINT64_C(0x9e3779b97f4a7c15);
    size_t index = hash >> (64 - map->bits);
    while (map->slots[index].value && map->slots[index].key != key)
        index = (index + 1) & (slot_count(map) - 1);
    return &map->slots[index];
}

void *address_map_get(const struct address_map *map, uint64_t key) {
    return map->slots ? (void *)slot_of(map, key)->value : NULL;
}

static void free_slots(struct address_map *map) {
    large_block_free(map->slots, slot_count(map) * sizeof *map->slots);
}

static bool grow(struct address_map *map) {
    struct address_map larger = {.bits = map->slots ? map->bits + 1 : FIRST_BITS};
    larger.slots = large_block_alloc(sizeof *larger.slots << larger.bits);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < slot_count(map); i++)
        if (map->slots[i].value)
            *slot_of(&larger, map->slots[i].key) = map->slots[i];
    free_slots(map);
    map->slots = larger.slots;
    map->bits = larger.bits;
    return true;
}

bool address_map_put(struct address_map *map, uint64_t key, const void *value) {
    if (!value || (map->count >= slot_count(map) / 4 * 3 && !grow(map)))
        return false;
    struct address_map_slot *slot = slot_of(map, key);
    map->count += !slot->value;
    *slot = (struct address_map_slot){key, value};
    return true;
}

void address_map_clear(struct address_map *map) {
    free_slots(map);
    arena_clear(&map->arena);
    *map = (struct address_map){0};
}
