#include "target/core/mappings.h"

#include "base/address_map.h"

static bool is_same_file(const struct mapping *a, const struct mapping *b) {
    return a && a->deleted == b->deleted && strcmp(a->path, b->path) == 0;
}

/* FNV-1a */
static uint64_t hash_of_file(const struct mapping *mapping) {
    uint64_t hash = UINT64_C(0xcbf29ce484222325) + mapping->deleted;
    for (const char *next = mapping->path; *next; next++)
        hash = (hash ^ (uint8_t)*next) * UINT64_C(0x100000001b3);
    return hash;
}

const struct mapping **find_first_mappings(const struct target *target) {
    const struct mapping **firsts = calloc(target->mappings.count + 1, sizeof(void *));
    struct address_map latest = {0}; /* the first of each file's latest mapping */
    /* A small library maps its first page twice, so an offset of 0 need not begin it again. */
    const struct mapping *start = NULL; /* unless another file has come between */
    for (size_t i = 0; firsts && i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        if (!mapping->path)
            continue;
        if (!is_same_file(start, mapping))
            start = mapping->file_offset ? NULL : mapping;
        uint64_t hash = hash_of_file(mapping);
        const struct mapping *first = start ?: address_map_get(&latest, hash);
        firsts[i] = is_same_file(first, mapping) ? first : mapping;
        if (!address_map_put(&latest, hash, firsts[i])) {
            free(firsts);
            firsts = NULL;
        }
    }
    address_map_clear(&latest);
    return firsts;
}
