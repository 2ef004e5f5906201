/*
 * VMATree (vmatree.hpp), whose nodes are the addresses at which the state of memory changes. It
 * describes memory files from JDK 23, and all regions from JDK 26.
 */
#include "hotspot/nmt/reader.h"

#define MAX_DEPTH 200
#define MAX_FILES 64
#define FILE_TRACKER_SYMBOL "_ZN17MemoryFileTracker8Instance8_trackerE"

/* NativeCallStackStorage is recognised by the size of its hash table. The offsets are from that. */
#define STORAGE_BUCKETS 4099
#define MAX_STORAGE_OFFSET (8 * WORD)
#define STORAGE_STACKS (2 * WORD)
#define STORAGE_END (9 * WORD)

#define TREE_ROOT WORD

/* Offsets in a node. A state has its type, its tag, and from its fourth byte indices of stacks. */
struct tree_shape {
    uint64_t key, in, out, left, right, commit_stack;
    uint8_t released, reserved, committed;
};

static const struct tree_shape TREAP = {8, 16, 24, 32, 40, 4, .released = 2, 0, 1};
static const struct tree_shape RED_BLACK = {24, 32, 44, 8, 16, 8, .released = 0, 1, 3};

struct tree_walk {
    struct nmt_reader *reader;
    const struct tree_shape *shape;
    uint64_t storage;
    bool is_file; /* so each committed stretch is a region */
    nmt_regions *regions;
    uint64_t previous, nodes;
};

/* A GrowableArray has its length and capacity, and then its items. */
static uint64_t array_item(struct nmt_reader *reader, uint64_t array, uint64_t index,
                           uint64_t size) {
    return index < nmt_int(reader, array) ? nmt_word(reader, array + WORD) + index * size : 0;
}

static uint64_t find_storage(struct nmt_reader *reader, uint64_t owner) {
    for (uint64_t at = owner; at <= owner + MAX_STORAGE_OFFSET; at += WORD)
        if (nmt_int(reader, at) == STORAGE_BUCKETS)
            return at;
    reader->failed = true;
    return 0;
}

static struct nmt_stack stored_stack(const struct tree_walk *walk, uint64_t index_address) {
    struct nmt_reader *reader = walk->reader;
    uint64_t stack = array_item(reader, walk->storage + STORAGE_STACKS,
                                nmt_int(reader, index_address), sizeof(struct nmt_stack));
    return stack ? nmt_stack_at(reader, stack) : (struct nmt_stack){0};
}

/* As in the VM's report, neighbours with one tag are one region. */
static bool add_stretch(struct tree_walk *walk, struct range range, uint64_t state,
                        bool committed) {
    struct nmt_reader *reader = walk->reader;
    nmt_regions *regions = walk->regions;
    struct nmt_commit commit = {range, stored_stack(walk, state + walk->shape->commit_stack)};
    struct nmt_region region = {.range = range,
                                .stack = stored_stack(walk, state + sizeof(int)),
                                .category = nmt_category_at(reader, state + 1)};
    if (walk->is_file && commit.stack.pcs[0])
        region.stack = commit.stack;
    if (walk->is_file)
        return !committed || ARENA_APPEND(reader->arena, regions, region);
    struct nmt_region *last = regions->count ? &regions->items[regions->count - 1] : NULL;
    if (!last || last->range.end != range.begin || last->category != region.category) {
        if (!ARENA_APPEND(reader->arena, regions, region))
            return false;
        last = &regions->items[regions->count - 1];
    }
    last->range.end = range.end;
    return !committed || ARENA_APPEND(reader->arena, &last->commits, commit);
}

static bool visit(struct tree_walk *walk, uint64_t node) {
    struct nmt_reader *reader = walk->reader;
    const struct tree_shape *shape = walk->shape;
    uint64_t previous = walk->previous;
    uint8_t type = (uint8_t)nmt_int(reader, node + shape->in);
    walk->previous = node;
    if (!previous)
        return type == shape->released;
    struct range range = {nmt_word(reader, previous + shape->key),
                          nmt_word(reader, node + shape->key)};
    if (!range_size(range) || type != (uint8_t)nmt_int(reader, previous + shape->out))
        return false;
    return type == shape->released ||
           ((type == shape->reserved || type == shape->committed) &&
            add_stretch(walk, range, previous + shape->out, type == shape->committed));
}

static bool walk_tree(struct tree_walk *walk, uint64_t tree) {
    struct nmt_reader *reader = walk->reader;
    uint64_t path[MAX_DEPTH], node = nmt_word(reader, tree + TREE_ROOT);
    for (size_t depth = 0; (node || depth) && !reader->failed;) {
        if (node && depth == MAX_DEPTH)
            return false;
        if (node) {
            path[depth++] = node;
            node = nmt_word(reader, node + walk->shape->left);
            continue;
        }
        node = path[--depth];
        if (++walk->nodes > NMT_MAX_NODES || !visit(walk, node))
            return false;
        node = nmt_word(reader, node + walk->shape->right);
    }
    return (!walk->previous ||
            (uint8_t)nmt_int(reader, walk->previous + walk->shape->out) == walk->shape->released) &&
           !reader->failed;
}

bool nmt_read_region_tree(struct nmt_reader *reader, uint64_t variable, nmt_regions *regions) {
    uint64_t tree = nmt_word(reader, variable);
    struct tree_walk walk = {reader, &RED_BLACK, find_storage(reader, tree), .regions = regions};
    return walk_tree(&walk, tree);
}

/* A MemoryFile has its name, a counter for each category, and its tree. */
static bool read_file(struct nmt_reader *reader, uint64_t storage, uint64_t address,
                      struct nmt_file *file, uint64_t *committed) {
    file->name = view_string(reader->view, nmt_word(reader, address), reader->arena);
    address += WORD;
    for (size_t i = 0; i < reader->nmt->category_count; i++, address += reader->mmap_size)
        committed[i] += nmt_mmap_at(reader, address).committed;
    if (!file->name || reader->failed || !reader->nmt->is_detailed)
        return file->name && !reader->failed;
    const struct tree_shape *shape =
        nmt_symbol(reader, REGION_TREE_SYMBOL).begin ? &RED_BLACK : &TREAP;
    struct tree_walk walk = {reader, shape, storage, .is_file = true, &file->regions};
    return walk_tree(&walk, address);
}

bool nmt_read_files(struct nmt_reader *reader) {
    struct nmt *nmt = reader->nmt;
    struct range tracker = nmt_symbol(reader, FILE_TRACKER_SYMBOL);
    if (!tracker.begin)
        return true;
    if (range_size(tracker) == WORD)
        tracker.begin = nmt_word(reader, tracker.begin);
    uint64_t storage = find_storage(reader, tracker.begin), committed[UINT8_MAX] = {0};
    uint32_t count = nmt_int(reader, storage + STORAGE_END);
    if (reader->failed || count > MAX_FILES)
        return false;
    typeof(nmt->files) files = {0};
    for (uint32_t i = 0; i < count; i++) {
        struct nmt_file file = {0};
        uint64_t address = nmt_word(reader, array_item(reader, storage + STORAGE_END, i, WORD));
        if (!read_file(reader, storage, address, &file, committed) ||
            !ARENA_APPEND(reader->arena, &files, file))
            return false;
    }
    for (size_t i = 0; i < nmt->category_count; i++) {
        struct nmt_mmap *mmap = &nmt->categories[i].mmap;
        mmap->committed += committed[i];
        mmap->peak = MAX(mmap->peak, mmap->committed);
    }
    nmt->files = files;
    nmt->has_files = true;
    return true;
}
