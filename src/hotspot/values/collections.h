/* The contents of the collections that collection_types.h lists. */
#pragma once

#include "hotspot/values/collection_types.h"
#include "hotspot/values/heap_reader.h"

#define SIZE_UNKNOWN UINT64_MAX

/* With its wrappers and views taken off. */
struct collection {
    uint64_t object; /* the innermost, which holds the contents */
    const struct collection_type *type;
    enum collection_family family; /* of the outermost */
    enum storage shows;            /* STORAGE_KEYS, STORAGE_VALUES or STORAGE_ENTRIES; else 0 */
    uint64_t offset, length;       /* of a sub-list; else 0 and SIZE_UNKNOWN */
};

/* Optional. Finds, while the JVM runs, what would otherwise be looked for during a stop. */
void collections_prepare(struct view *view);

/* False if it is no collection that we know, or a view of one that we do not. */
bool collection_open(struct heap_reader *reader, uint64_t object, struct collection *collection);

/* Whether each item has a key and a value. */
static inline bool has_pairs(const struct collection *collection) {
    return collection->family == FAMILY_MAP || collection->shows == STORAGE_ENTRIES;
}

/* An element is a `key`. Returning false ends the visit. */
typedef bool item_visitor(void *context, uint64_t key, uint64_t value);

/* In the order of its iterator, from the item `first` on. Check the reader afterwards. */
void collection_visit(struct heap_reader *reader, const struct collection *collection,
                      uint64_t first, item_visitor *visit, void *context);

/* As its counters have it, or SIZE_UNKNOWN if it has none. */
uint64_t collection_recorded_size(struct heap_reader *reader, const struct collection *collection);

/* The same, but it counts the items if it must. Check the reader afterwards. */
uint64_t collection_size(struct heap_reader *reader, const struct collection *collection);

/* For lookups: the entries of a hash table that may have that hashCode(). */
void collection_visit_bin(struct heap_reader *reader, const struct collection *map, uint32_t hash,
                          item_visitor *visit, void *context);

/* A HashMap that grows moves its bins in order, so true means that this one has been moved. */
bool hash_map_has_later_bin(struct heap_reader *reader, const struct collection *map,
                            uint32_t hash);

/* Of a node of a ConcurrentSkipListMap; 0 once it has been removed. */
uint64_t skip_list_value(struct heap_reader *reader, uint64_t node);
