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

/* False without memory. */
#define ARRAY_APPEND(array, added, added_count)                                                    \
    ({                                                                                             \
        size_t count_ = (added_count), first_ = (array)->count;                                    \
        bool has_room_ = !count_ || ARRAY_REACH(array, first_ + count_ - 1);                       \
        for (size_t i_ = 0; has_room_ && i_ < count_; i_++)                                        \
            (array)->items[first_ + i_] = (added)[i_];                                             \
        has_room_;                                                                                 \
    })

/* The item at that index, after appending zeroed ones up to it. NULL without memory. */
#define ARRAY_REACH(array, index)                                                                  \
    ({                                                                                             \
        size_t wanted_ = (index);                                                                  \
        while ((array)->count <= wanted_ && ARRAY_PUSH(array))                                     \
            continue;                                                                              \
        wanted_ < (array)->count ? &(array)->items[wanted_] : NULL;                                \
    })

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

/* In such an array, once it is sorted, the last item that begins at or before `address`, or NULL.
 */
void *find_at_or_before(const void *items, size_t count, size_t item_size, uint64_t address);

/* In a sorted array of items that start with a struct range, the one that contains `address`, or
 * NULL. */
void *find_containing(const void *items, size_t count, size_t item_size, uint64_t address);
