#include "base/array.h"

#include "base/util.h"

void *array_push(void *items_variable, size_t *count, size_t *capacity, size_t item_size) {
    char *items;
    memcpy(&items, items_variable, sizeof items);
    if (*count == *capacity) {
        size_t larger = *capacity ? *capacity * 2 : 16;
        items = reallocarray(items, larger, item_size);
        if (!items)
            return NULL;
        memcpy(items_variable, &items, sizeof items);
        *capacity = larger;
    }
    return memset(items + (*count)++ * item_size, 0, item_size);
}

static int compare_addresses(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

void sort_by_address(void *items, size_t count, size_t item_size) {
    if (count > 1)
        qsort(items, count, item_size, compare_addresses);
}

static void *find_at_or_before(const void *items, size_t count, size_t item_size,
                               uint64_t address) {
    const char *bytes = items;
    size_t low = 0, high = count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (*(const uint64_t *)(bytes + middle * item_size) <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (void *)(bytes + (low - 1) * item_size) : NULL;
}

void *find_containing(const void *items, size_t count, size_t item_size, uint64_t address) {
    struct range *range = find_at_or_before(items, count, item_size, address);
    return range && address < range->end ? range : NULL;
}
