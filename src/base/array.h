/* Growable arrays, and searches in arrays sorted by address. */
#pragma once

#include <stddef.h>
#include <stdint.h>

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

void *array_push(void *items_variable, size_t *count, size_t *capacity, size_t item_size);

/* For items whose first member is a uint64_t address, such as a struct range. */
void sort_by_address(void *items, size_t count, size_t item_size);

/* In a sorted array of items that start with a struct range, the one that contains `address`, or
 * NULL. */
void *find_containing(const void *items, size_t count, size_t item_size, uint64_t address);
