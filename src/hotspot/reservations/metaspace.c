/*
 * Metaspace is one or two VirtualSpaceLists of VirtualSpaceNodes (virtualSpaceList.hpp, and JDK 8's
 * metaspace.cpp). A list is known by its count of reserved words, which its nodes must add up to.
 */
#include "base/chain.h"
#include "hotspot/layout/layout_part.h"
#include "hotspot/libjvm_data.h"
#include "hotspot/reservations/reservations.h"

#define LIST_WORDS 8
#define NODE_WORDS 6
#define MAX_NODES 1000000

// clang-format off
#define ARCHIVE_FIELDS(X) \
    X(base, OPTIONAL, "MetaspaceObj::_aot_metaspace_base", "MetaspaceObj::_shared_metaspace_base") \
    X(top, OPTIONAL, "MetaspaceObj::_aot_metaspace_top", "MetaspaceObj::_shared_metaspace_top")
// clang-format on
LAYOUT_PART(shared_space_layout, ARCHIVE_FIELDS)

struct search {
    struct view *view;
    const struct residency *residency;
    struct metaspace_map *map;
    bool out_of_memory;
};

static bool read_record(const struct search *search, uint64_t address, uint64_t *words,
                        size_t count) {
    return read_resident_words(search->residency, &search->view->memory, address, words, count) ==
           count;
}

/* After its link, a node has a ReservedSpace, and until JDK 11 a MemRegion before that. */
static struct range node_range(const struct search *search, const uint64_t node[NODE_WORDS]) {
    for (size_t i = 1; i <= 2; i++) {
        bool has_region = node[i + 2] == node[i] && node[i + 3] == node[i + 1] * WORD;
        struct range range = {node[i], node[i] + node[has_region ? i + 3 : i + 1]};
        /* It may be newer than our list of mappings. */
        if (range.begin && range_size(range) &&
            (range.begin | range.end) % search->residency->page_size == 0)
            return range;
    }
    return (struct range){0};
}

/*
 * Returns the bytes that the nodes have reserved, or 0. With a name, it adds them to the map. A new
 * node may lie in a page that was not yet resident, so call it only for what looks like a list.
 */
static uint64_t walk_nodes(struct search *search, uint64_t first, const char *name) {
    uint64_t bytes = 0, node[NODE_WORDS];
    struct chain chain = {0};
    for (uint64_t at = first; at; at = node[0]) {
        if (!chain_goes_on(&chain, at, MAX_NODES) ||
            !memory_read(&search->view->memory, at, node, sizeof node))
            return 0;
        struct reservation found = {node_range(search, node), name};
        if (!range_size(found.range))
            return 0;
        bytes += range_size(found.range);
        if (name)
            search->out_of_memory |= !ARENA_APPEND(search->view->arena, &search->map->nodes, found);
    }
    return bytes;
}

/* Until JDK 15: two nodes, a flag, whole pages that are reserved and committed, and a count. */
static bool is_older_list(const struct search *search, const uint64_t list[LIST_WORDS]) {
    uint64_t page_words = search->residency->page_size / WORD;
    return list[0] && list[1] && (uint8_t)list[2] <= 1 && list[3] && list[3] >= list[4] &&
           (list[3] | list[4]) % page_words == 0 && list[5] && list[5] <= MAX_NODES;
}

static void try_list(struct search *search, const uint64_t list[LIST_WORDS], uint64_t first,
                     bool is_class) {
    struct metaspace_map *map = search->map;
    uint64_t bytes = walk_nodes(search, first, NULL);
    for (size_t i = 3; bytes && i + 1 < LIST_WORDS; i++) {
        if (list[i] != bytes / WORD || list[i + 1] > list[i] ||
            (is_class ? map->class_reserved != 0 : map->has_other_space))
            continue;
        walk_nodes(search, first, is_class ? "class space" : "other metadata");
        map->committed += list[i + 1] * WORD;
        map->has_other_space |= !is_class;
        if (is_class) {
            map->class_reserved = bytes;
            map->class_committed = list[i + 1] * WORD;
        }
    }
}

/* From JDK 16 a variable leads to a MetaspaceContext, which has the name of its list and then that.
 */
static void try_variable(struct search *search, uint64_t value) {
    uint64_t record[LIST_WORDS], words[1 + LIST_WORDS];
    if (lies_in_libjvm(search->view, value) || !read_record(search, value, record, LIST_WORDS))
        return;
    if (!lies_in_libjvm(search->view, record[0])) {
        if (is_older_list(search, record))
            try_list(search, record, record[0], record[2] & 1);
        return;
    }
    if (!read_record(search, record[1], words, COUNT_OF(words)))
        return;
    const uint64_t *list = words[0] == record[0] ? words : words + 1; /* past any vtable */
    char name[32];
    if (list[0] == record[0] && memory_string(&search->view->memory, list[0], name, sizeof name) &&
        ends_with(name, "class-space"))
        try_list(search, list, list[1], strcmp(name, "class-space") == 0);
}

bool metaspace_map_read(struct view *view, const struct residency *residency,
                        const struct span *bss, struct metaspace_map *map) {
    *map = (struct metaspace_map){0};
    struct search search = {view, residency, .map = map};
    const uint64_t *variables = bss->buffer;
    for (size_t i = 0; i < bss->done / WORD; i++)
        if (variables[i])
            try_variable(&search, variables[i]);
    return !search.out_of_memory;
}

struct range shared_metaspace(struct view *view) {
    const struct shared_space_layout *part = shared_space_layout_of(view->layout);
    return (struct range){view_pointer(view, 0, part->base), view_pointer(view, 0, part->top)};
}
