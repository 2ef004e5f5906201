/* A hash table from a 64-bit key to a pointer. A zeroed struct is an empty map. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/arena.h"

struct address_map {
    struct address_map_slot *slots; /* 2 to the power of `bits` */
    unsigned bits;
    size_t count;
    struct arena arena; /* for values that should last as long as the map */
};

/* NULL if the key is absent. */
void *address_map_get(const struct address_map *map, uint64_t key);

/* Adds a key, or replaces its value. False without memory, or if the value is NULL. */
bool address_map_put(struct address_map *map, uint64_t key, const void *value);

/* Frees the table, but not its values, and leaves an empty map. */
void address_map_clear(struct address_map *map);
