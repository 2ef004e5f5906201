#include "hotspot/hash_tables.h"

#define MAX_TABLE_LENGTH (1 << 26)
#define MAX_RESIZES 32

/* What the hash of a bin's first node may say instead, in a ConcurrentHashMap. */
enum { BIN_MOVED = -1, BIN_TREE = -2 };

struct visit {
    struct jvm *jvm;
    entry_visitor visitor;
    void *context;
    bool is_concurrent, has_failed;
};

/* Returns the table that it is being copied to, or 0. */
static uint64_t visit_table(struct visit *visit, uint64_t table) {
    struct jvm *jvm = visit->jvm;
    uint64_t length = array_length(jvm, table), next_table = 0;
    ARRAY_OF(uint64_t) nodes = {0};
    visit->has_failed |= length > MAX_TABLE_LENGTH || !is_class(jvm, object_class(jvm, table));
    for (uint64_t i = 0; i < length && !visit->has_failed; i++) {
        uint64_t node = array_element(jvm, table, i), *slot = node ? ARRAY_PUSH(&nodes) : NULL;
        if (slot)
            *slot = node;
        visit->has_failed |= node && !slot;
    }
    /* In that order, each page of the heap is read about once. */
    sort_by_address(nodes.items, nodes.count, sizeof *nodes.items);
    for (size_t i = 0; i < nodes.count && !visit->has_failed; i++) {
        uint64_t node = nodes.items[i];
        int64_t hash = visit->is_concurrent ? number_at(jvm, node, "hash") : 0;
        memory_make_room(&jvm->memory);
        if (hash == BIN_MOVED)
            next_table = object_at(jvm, node, "nextTable");
        node = hash == BIN_TREE ? object_at(jvm, node, "first") : hash < 0 ? 0 : node;
        for (; node && !visit->has_failed; node = object_at(jvm, node, "next"))
            visit->has_failed |= !visit->visitor(visit->context, node);
    }
    free(nodes.items);
    return next_table;
}

bool hash_table_visit(struct jvm *jvm, uint64_t map, entry_visitor visit, void *context) {
    struct visit state = {
        jvm, visit, context,
        .is_concurrent = class_field_inherited(jvm, object_class(jvm, map), "nextTable").offset};
    uint64_t table = object_at(jvm, map, "table");
    for (unsigned i = 0; table && i < MAX_RESIZES; i++)
        table = visit_table(&state, table);
    return !state.has_failed;
}
