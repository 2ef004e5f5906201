#include "hotspot/objects/hash_tables.h"

#include "base/chain.h"

#define MAX_CHAIN_LENGTH (1 << 24)
#define MAX_TABLE_LENGTH (1 << 26)
#define MAX_RESIZES 32
#define MAX_COUNTER_CELLS 4096

/* What the hash of a bin's first node may say instead, in a ConcurrentHashMap. */
enum { BIN_MOVED = -1, BIN_TREE = -2 };

struct visit {
    struct view *view;
    entry_visitor visitor;
    void *context;
    bool is_concurrent, has_failed;
};

typedef ARRAY_OF(uint64_t) node_list;

static void list_bins(struct visit *visit, uint64_t table, node_list *nodes) {
    struct view *view = visit->view;
    uint64_t length = array_length(view, table), klass = object_class(view, table);
    uint64_t first = table + array_header_size(view, klass);
    uint64_t stride = view->layout->compressed_oops ? sizeof(uint32_t) : WORD;
    visit->has_failed |= length > MAX_TABLE_LENGTH || !is_class(view, klass);
    for (uint64_t i = 0; i < length && !visit->has_failed; i++) {
        uint64_t node = object_in_slot(view, first + i * stride);
        visit->has_failed |= node && !ARRAY_APPEND(nodes, &node, 1);
    }
}

/*
 * The chains advance together, a node at a time and in the order of addresses, so that each round
 * reads a page of the heap once. Returns the table that it is being copied to, or 0.
 */
static uint64_t visit_table(struct visit *visit, uint64_t table) {
    struct view *view = visit->view;
    uint64_t next_table = 0;
    node_list nodes = {0};
    struct chain lowest = {0}; /* of each round: in a sound table, no node is in two of them */
    list_bins(visit, table, &nodes);
    for (bool are_heads = true; nodes.count && !visit->has_failed; are_heads = false) {
        size_t kept = 0;
        sort_by_address(nodes.items, nodes.count, sizeof *nodes.items);
        visit->has_failed |= !chain_goes_on(&lowest, nodes.items[0], MAX_CHAIN_LENGTH);
        for (size_t i = 0; i < nodes.count && !visit->has_failed; i++) {
            uint64_t node = nodes.items[i];
            int64_t hash = are_heads && visit->is_concurrent ? number_at(view, node, "hash") : 0;
            if (hash == BIN_MOVED)
                next_table = object_at(view, node, "nextTable");
            visit->has_failed |= hash >= 0 && !visit->visitor(visit->context, node);
            node = hash == BIN_TREE ? object_at(view, node, "first")
                   : hash < 0       ? 0
                                    : object_at(view, node, "next");
            if (node)
                nodes.items[kept++] = node;
        }
        nodes.count = kept;
    }
    free(nodes.items);
    return next_table;
}

bool hash_table_visit(struct view *view, uint64_t map, entry_visitor visit, void *context) {
    struct visit state = {
        view, visit, context,
        .is_concurrent = class_field_inherited(view, object_class(view, map), "nextTable").offset};
    uint64_t table = object_at(view, map, "table");
    for (unsigned i = 0; table && !state.has_failed && i < MAX_RESIZES; i++)
        table = visit_table(&state, table);
    return !table && !state.has_failed;
}

uint64_t concurrent_map_size(struct view *view, uint64_t map) {
    uint64_t size = (uint64_t)number_at(view, map, "baseCount");
    uint64_t cells = object_at(view, map, "counterCells");
    for (uint64_t i = MIN(array_length(view, cells), MAX_COUNTER_CELLS); i-- > 0;)
        size += (uint64_t)number_at(view, array_element(view, cells, i), "value");
    return (uint64_t)MAX((int64_t)size, 0);
}
