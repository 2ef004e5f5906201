/* Growable arrays, and searches in arrays sorted by address. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* A zeroed one is empty. Free `items` when done. */
#define ARRAY_OF(type)                                                                             \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* Appends a zeroed item and returns it, or NULL without memory. */
#define ARRAY_PUSH(array)                                                                          \
    ((typeof((array)->items))array_push(&(array)->items, &(array)->count, &(array)->capacity,      \
                                        sizeof(typeof(*(array)->items))))

bool array_grow(void *items_variable, size_t *capacity, size_t item_size);

static inline void *array_push(void *items_variable, size_t *count, size_t *capacity,
                               size_t item_size) {
    if (*count == *capacity && !array_grow(items_variable, capacity, item_size))
        return NULL;
    char *items;
    memcpy(&items, items_variable, sizeof items);
    return memset(items + (*count)++ * item_size, 0, item_size);
}

/* For items whose first member is a uint64_t address, such as a struct range. */
void sort_by_address(void *items, size_t count, size_t item_size);

/* In a sorted array of items that start with a struct range, the one that contains `address`, or
 * NULL. */
void *find_containing(const void *items, size_t count, size_t item_size, uint64_t address);
