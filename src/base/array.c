#include "base/array.h"

#include "base/util.h"

bool array_grow(void *items_variable, size_t *capacity, size_t item_size) {
    void *items;
    memcpy(&items, items_variable, sizeof items);
    size_t larger = *capacity ? *capacity * 2 : 16;
    items = reallocarray(items, larger, item_size);
    if (!items)
        return false;
    memcpy(items_variable, &items, sizeof items);
    *capacity = larger;
    return true;
}

static int compare_addresses(const void *left, const void *right) {
    uint64_t a = *(const uint64_t *)left, b = *(const uint64_t *)right;
    return (a > b) - (a < b);
}

static uint64_t address_of(const char *items, size_t index, size_t item_size) {
    return *(const uint64_t *)(items + index * item_size);
}

/* Several times quicker than qsort, since addresses differ in few of their bits. */
static void radix_sort(char *items, char *spare, size_t count, size_t item_size) {
    enum { BITS = 11, DIGITS = 1 << BITS };
    uint64_t varying = 0;
    for (size_t i = 0; i < count; i++)
        varying |= address_of(items, i, item_size) ^ address_of(items, 0, item_size);
    char *from = items, *to = spare;
    for (unsigned shift = 0; shift < 64 && varying >> shift; shift += BITS) {
        size_t next[DIGITS + 1] = {0};
        for (size_t i = 0; i < count; i++)
            next[(address_of(from, i, item_size) >> shift) % DIGITS + 1]++;
        for (size_t digit = 1; digit < DIGITS; digit++)
            next[digit] += next[digit - 1];
        for (size_t i = 0; i < count; i++)
            memcpy(to + next[(address_of(from, i, item_size) >> shift) % DIGITS]++ * item_size,
                   from + i * item_size, item_size);
        to = from;
        from = from == items ? spare : items;
    }
    memmove(items, from, count * item_size);
}

void sort_by_address(void *items, size_t count, size_t item_size) {
    const size_t least_for_radix_sort = 4096;
    AUTO_FREE char *spare = count >= least_for_radix_sort ? malloc(count * item_size) : NULL;
    if (spare)
        radix_sort(items, spare, count, item_size);
    else if (count > 1)
        qsort(items, count, item_size, compare_addresses);
}

void *find_at_or_before(const void *items, size_t count, size_t item_size, uint64_t address) {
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
