#include "base/address_map.h"

#define HASH_NONFATAL_OOM 1
/* Keys are aligned addresses, so take the high half of a multiplicative hash. */
#define HASH_FUNCTION(key, length, hash)                                                           \
    ((hash) = (unsigned)((*(const uint64_t *)(key)*UINT64_C(0x9e3779b97f4a7c15)) >> 32))
#include <uthash.h>

struct address_map_entry {
    uint64_t key;
    const void *value;
    UT_hash_handle hh;
};

void *address_map_get(const struct address_map *map, uint64_t key) {
    struct address_map_entry *entry;
    HASH_FIND(hh, map->entries, &key, sizeof key, entry);
    return entry ? (void *)entry->value : NULL;
}

bool address_map_put(struct address_map *map, uint64_t key, const void *value) {
    struct address_map_entry *entry = arena_alloc(&map->arena, sizeof *entry);
    if (!entry)
        return false;
    entry->key = key;
    entry->value = value;
    HASH_ADD(hh, map->entries, key, sizeof key, entry);
    return entry->hh.tbl != NULL;
}

void address_map_clear(struct address_map *map) {
    HASH_CLEAR(hh, map->entries);
    arena_clear(&map->arena);
}
