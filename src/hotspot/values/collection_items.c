/* One walk for each kind of storage. */
#include "base/chain.h"
#include "hotspot/values/collections.h"

#define MAX_NODES INT32_MAX
#define MAX_RESIZES 32
#define NEARBY_BINS 1024
#define MAX_TREE_HEIGHT 64

/* What the hash of a bin's first node may say instead, in a ConcurrentHashMap. */
enum { BIN_MOVED = -1, BIN_TREE = -2 };

struct walk {
    struct heap_reader *reader;
    const struct collection *collection;
    const struct collection_type *type;
    item_visitor *visit;
    void *context;
    uint64_t to_skip, to_give;
    uint64_t null_mask; /* the object that this map stores in place of a null */
};

static bool goes_on(const struct walk *walk) {
    return walk->to_give && reader_is_sound(walk->reader);
}

static void give(struct walk *walk, uint64_t key, uint64_t value) {
    if (!goes_on(walk))
        return;
    if (walk->to_skip) {
        walk->to_skip--;
        return;
    }
    key = key == walk->null_mask ? 0 : key;
    value = value == walk->null_mask ? 0 : value;
    bool wants_more =
        walk->visit(walk->context, walk->collection->shows == STORAGE_VALUES ? value : key, value);
    walk->to_give = wants_more ? walk->to_give - 1 : 0;
}

static uint64_t get(struct walk *walk, uint64_t object, const char *field) {
    return follow_field(walk->reader, object, field);
}

static uint64_t own(struct walk *walk, const char *field) {
    return field ? get(walk, walk->collection->object, field) : 0;
}

static struct heap_array own_array(struct walk *walk, const char *field) {
    return open_array(walk->reader, own(walk, field));
}

/* For the condition of a loop over nodes. A chain that loops is damage. */
static bool is_next_node(struct walk *walk, struct chain *chain, uint64_t node) {
    if (!node || !goes_on(walk))
        return false;
    walk->reader->has_failed |= !chain_goes_on(chain, node, MAX_NODES);
    return !walk->reader->has_failed;
}

static void walk_indexed(struct walk *walk) {
    struct collection whole = *walk->collection;
    whole.length = SIZE_UNKNOWN;
    uint64_t size = collection_recorded_size(walk->reader, &whole), index = walk->to_skip;
    uint64_t backing = own(walk, walk->type->backing), head = own(walk, walk->type->other);
    bool is_copies = walk->type->storage == STORAGE_COPIES;
    struct heap_array array = open_array(walk->reader, is_copies ? 0 : backing);
    walk->reader->has_failed |= !is_copies && size > array.length;
    for (walk->to_skip = 0; index < size && goes_on(walk); index++)
        give(walk,
             is_copies ? backing
                       : follow_element(walk->reader, array, (head + index) % (array.length ?: 1)),
             0);
}

static void walk_sparse(struct walk *walk) {
    struct heap_array array = own_array(walk, walk->type->backing);
    bool are_pairs = walk->type->storage == STORAGE_PAIRS;
    for (uint64_t i = 0; i < array.length && goes_on(walk); i += 1 + are_pairs) {
        uint64_t key = follow_element(walk->reader, array, i);
        if (key)
            give(walk, key, are_pairs ? follow_element(walk->reader, array, i + 1) : 0);
    }
}

void collections_prepare(struct view *view) {
    if (!view->jvm->immutable_collections)
        view->jvm->immutable_collections = boot_class_named(view, "java/util/ImmutableCollections");
}

/* List.of(x) and Set.of(x) have a null for a second element, or later this plain Object. */
static bool is_absent_element(struct walk *walk, uint64_t element) {
    struct view *view = walk->reader->view;
    if (!element || !class_is_named(view, object_class(view, element), "java/lang/Object"))
        return !element;
    collections_prepare(view);
    return element == follow_static(walk->reader, view->jvm->immutable_collections, "EMPTY");
}

static void walk_fields(struct walk *walk) {
    uint64_t second = own(walk, walk->type->other);
    give(walk, own(walk, walk->type->backing), second);
    if (walk->type->family != FAMILY_MAP && !is_absent_element(walk, second))
        give(walk, second, 0);
}

static void walk_chain(struct walk *walk) {
    bool has_gaps = walk->type->storage == STORAGE_LIVE_CHAIN;
    uint64_t node = own(walk, walk->type->backing);
    /* The head of a ConcurrentLinkedDeque may lag behind its first node. */
    struct chain back = {0}, chain = {0};
    if (has_gaps && has_field(walk->reader, node, "prev"))
        for (uint64_t at = node; is_next_node(walk, &back, at); at = get(walk, at, "prev"))
            node = at;
    /* A LinkedTransferQueue also queues the consumers that wait. */
    bool has_requests = has_field(walk->reader, node, "isData");
    while (is_next_node(walk, &chain, node)) {
        uint64_t item = get(walk, node, "item"), next = get(walk, node, "next");
        if (!has_gaps || (item && item != node && (!has_requests || get(walk, node, "isData"))))
            give(walk, item, 0);
        node = next == node ? 0 : next;
    }
}

/* The nodes of a tree bin are chained too. */
static void walk_entries(struct walk *walk, uint64_t node, const char *link) {
    bool is_weak = walk->type->storage == STORAGE_WEAK_HASH;
    for (struct chain chain = {0}; is_next_node(walk, &chain, node); node = get(walk, node, link)) {
        uint64_t key = get(walk, node, is_weak ? "referent" : "key");
        if (key || !is_weak)
            give(walk, key,
                 get(walk, node, walk->type->storage == STORAGE_CONCURRENT_HASH ? "val" : "value"));
    }
}

/* A bin that a resize has moved is now two bins of a table twice the size. */
// NOLINTNEXTLINE(misc-no-recursion): MAX_RESIZES bounds it
static void walk_bin(struct walk *walk, struct heap_array table, uint64_t index, unsigned resizes) {
    uint64_t node = follow_element(walk->reader, table, index);
    int64_t hash = walk->type->storage == STORAGE_CONCURRENT_HASH
                       ? read_integer(walk->reader, node, "hash")
                       : 0;
    if (hash == BIN_MOVED) {
        struct heap_array next = open_array(walk->reader, get(walk, node, "nextTable"));
        walk->reader->has_failed |= resizes == MAX_RESIZES;
        for (uint64_t half = 0; half < 2 && goes_on(walk); half++)
            walk_bin(walk, next, index + half * table.length, resizes + 1);
    } else if (hash >= 0 || hash == BIN_TREE) {
        walk_entries(walk, hash == BIN_TREE ? get(walk, node, "first") : node, "next");
    }
}

static void walk_bins(struct walk *walk) {
    struct heap_array table = own_array(walk, walk->type->backing);
    bool is_downwards =
        walk->type->storage == STORAGE_HASHTABLE || walk->type->storage == STORAGE_WEAK_HASH;
    for (uint64_t i = 0; i < table.length && goes_on(walk); i++)
        walk_bin(walk, table, is_downwards ? table.length - 1 - i : i, 0);
}

static void walk_linked(struct walk *walk) {
    walk_entries(walk, own(walk, walk->type->other), "after");
}

static void walk_tree(struct walk *walk) {
    uint64_t above[MAX_TREE_HEIGHT], node = own(walk, walk->type->backing);
    for (size_t height = 0; (node || height) && goes_on(walk);) {
        if (node && height == MAX_TREE_HEIGHT) {
            walk->reader->has_failed = true;
        } else if (node) {
            above[height++] = node;
            node = get(walk, node, "left");
        } else {
            node = above[--height];
            give(walk, get(walk, node, "key"), get(walk, node, "value"));
            node = get(walk, node, "right");
        }
    }
}

uint64_t skip_list_value(struct heap_reader *reader, uint64_t node) {
    return follow_field(reader, node, has_field(reader, node, "val") ? "val" : "value");
}

/* The header and the markers of removal have no key. */
static void walk_skip_list(struct walk *walk) {
    struct chain chain = {0};
    for (uint64_t node = get(walk, own(walk, walk->type->backing), "node");
         is_next_node(walk, &chain, node); node = get(walk, node, "next")) {
        uint64_t key = get(walk, node, "key"), value = skip_list_value(walk->reader, node);
        if (key && value)
            give(walk, key, value);
    }
}

static void walk_enums(struct walk *walk) {
    struct heap_reader *reader = walk->reader;
    struct heap_array constants = own_array(walk, walk->type->other);
    bool is_map = walk->type->storage == STORAGE_ENUM_MAP, has_array = walk->type->size;
    uint64_t backing = own(walk, walk->type->backing);
    struct heap_array array = open_array(reader, has_array ? backing : 0);
    for (uint64_t i = 0; i < constants.length && goes_on(walk); i++) {
        uint64_t slot = has_array ? follow_element(reader, array, is_map ? i : i / 64) : backing;
        if (is_map ? slot : slot >> i % 64 & 1)
            give(walk, follow_element(reader, constants, i), is_map ? slot : 0);
    }
}

static struct walk begin_walk(struct heap_reader *reader, const struct collection *collection,
                              item_visitor *visit, void *context) {
    const struct collection_type *type = collection->type;
    struct walk walk = {reader, collection, type, visit, context, .to_give = UINT64_MAX};
    struct view *view = reader->view;
    if (type->storage == STORAGE_ENUM_MAP || type->storage == STORAGE_WEAK_HASH ||
        type->storage == STORAGE_PAIRS)
        walk.null_mask = follow_static(
            reader, class_ancestor_named(view, object_class(view, collection->object), type->name),
            type->storage == STORAGE_ENUM_MAP ? "NULL" : "NULL_KEY");
    return walk;
}

void collection_visit(struct heap_reader *reader, const struct collection *collection,
                      uint64_t first, item_visitor *visit, void *context) {
    static void (*const WALKS[STORAGE_WRAPPED])(struct walk *) = {
        [STORAGE_ARRAY] = walk_indexed,       [STORAGE_RING] = walk_indexed,
        [STORAGE_COPIES] = walk_indexed,      [STORAGE_SPARSE] = walk_sparse,
        [STORAGE_PAIRS] = walk_sparse,        [STORAGE_FIELDS] = walk_fields,
        [STORAGE_CHAIN] = walk_chain,         [STORAGE_LIVE_CHAIN] = walk_chain,
        [STORAGE_HASH] = walk_bins,           [STORAGE_CONCURRENT_HASH] = walk_bins,
        [STORAGE_HASHTABLE] = walk_bins,      [STORAGE_WEAK_HASH] = walk_bins,
        [STORAGE_LINKED_HASH] = walk_linked,  [STORAGE_TREE] = walk_tree,
        [STORAGE_SKIP_LIST] = walk_skip_list, [STORAGE_ENUM_MAP] = walk_enums,
        [STORAGE_ENUM_SET] = walk_enums,
    };
    struct walk walk = begin_walk(reader, collection, visit, context);
    walk.to_skip = collection->offset + first;
    walk.to_give = collection->length - MIN(first, collection->length);
    if (WALKS[walk.type->storage])
        WALKS[walk.type->storage](&walk);
}

/* Each table mixes the bits of hashCode() in its own way. */
static uint64_t bin_of(enum storage storage, uint32_t hash, uint64_t bins) {
    if (storage == STORAGE_HASHTABLE)
        return (hash & INT32_MAX) % bins;
    if (storage != STORAGE_WEAK_HASH)
        return (hash ^ hash >> 16) & (bins - 1);
    hash ^= hash >> 20 ^ hash >> 12;
    return (hash ^ hash >> 7 ^ hash >> 4) & (bins - 1);
}

/* Map.of puts a key in the first free pair from its hash on. */
static void probe_pairs(struct walk *walk, struct heap_array table, int32_t hash) {
    int64_t pairs = (int64_t)table.length / 2;
    for (int64_t tried = 0; tried < pairs && goes_on(walk); tried++) {
        uint64_t index = 2 * (uint64_t)((hash % pairs + pairs + tried) % pairs);
        uint64_t key = follow_element(walk->reader, table, index);
        if (!key)
            return;
        give(walk, key, follow_element(walk->reader, table, index + 1));
    }
}

void collection_visit_bin(struct heap_reader *reader, const struct collection *map, uint32_t hash,
                          item_visitor *visit, void *context) {
    struct walk walk = begin_walk(reader, map, visit, context);
    struct heap_array table = own_array(&walk, walk.type->backing);
    if (walk.type->storage == STORAGE_PAIRS)
        probe_pairs(&walk, table, (int32_t)hash);
    else if (table.length)
        walk_bin(&walk, table, bin_of(walk.type->storage, hash, table.length), 0);
}

bool hash_map_has_later_bin(struct heap_reader *reader, const struct collection *map,
                            uint32_t hash) {
    if (map->type->storage != STORAGE_HASH && map->type->storage != STORAGE_LINKED_HASH)
        return false;
    struct heap_array table = open_array(reader, follow_field(reader, map->object, "table"));
    uint64_t half = table.length / 2, bin = half ? bin_of(STORAGE_HASH, hash, half) : 0;
    for (uint64_t i = bin + 1; i < MIN(half, bin + NEARBY_BINS); i++)
        if (follow_element(reader, table, i) || follow_element(reader, table, half + i))
            return true;
    return false;
}
