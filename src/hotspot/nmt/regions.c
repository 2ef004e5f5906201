/* The reserved regions, each with its committed parts (virtualMemoryTracker.hpp). */
#include "hotspot/nmt/reader.h"

#define WALKS 3

/* Offsets in the nodes of the two kinds of list. Both begin with a base and a size. */
#define LIST_HEAD WORD
#define COMMIT_STACK (2 * WORD)
#define REGION_COMMITS (2 * WORD)
#define REGION_STACK (5 * WORD)

uint64_t nmt_region_committed(const struct nmt_region *region) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < region->commits.count; i++)
        bytes += range_size(region->commits.items[i].range);
    return bytes;
}

/* Nodes ascend, which also rules out a cycle. It takes this one's range off `room`. */
static struct range next_range(struct nmt_reader *reader, uint64_t node, struct range *room) {
    uint64_t base = nmt_word(reader, node), size = nmt_word(reader, node + WORD);
    reader->failed |= !range_contains(*room, base) || !size || size > room->end - base;
    room->begin = base + size;
    return (struct range){base, base + size};
}

static void read_commits(struct nmt_reader *reader, uint64_t list, struct nmt_region *region) {
    struct range room = region->range;
    for (uint64_t node = nmt_word(reader, list + LIST_HEAD); node && !reader->failed;
         node = nmt_word(reader, node + COMMIT_STACK + reader->stack_size)) {
        struct nmt_commit commit = {next_range(reader, node, &room),
                                    nmt_stack_at(reader, node + COMMIT_STACK)};
        reader->failed |= region->commits.count >= NMT_MAX_NODES ||
                          !ARENA_APPEND(reader->arena, &region->commits, commit);
    }
}

static bool read_region_list(struct nmt_reader *reader, uint64_t variable, nmt_regions *regions) {
    const uint64_t tag = REGION_STACK + reader->stack_size;
    struct range room = {0, NMT_MAX_BYTES};
    uint64_t node = nmt_word(reader, nmt_word(reader, variable) + LIST_HEAD);
    uint64_t vtable = nmt_word(reader, node + REGION_COMMITS);
    for (; node && !reader->failed; node = nmt_word(reader, node + tag + WORD)) {
        struct nmt_region region = {.range = next_range(reader, node, &room),
                                    .stack = nmt_stack_at(reader, node + REGION_STACK),
                                    .category = nmt_category_at(reader, node + tag)};
        /* The mark went in the release that began to measure stacks. */
        region.is_marked_whole =
            !reader->nmt->measures_stacks && (uint8_t)nmt_int(reader, node + tag + sizeof(int));
        struct nmt_commit whole = {region.range, region.stack};
        if (region.is_marked_whole)
            reader->failed |= !ARENA_APPEND(reader->arena, &region.commits, whole);
        else
            read_commits(reader, node + REGION_COMMITS, &region);
        reader->failed |= nmt_word(reader, node + REGION_COMMITS) != vtable ||
                          regions->count >= NMT_MAX_NODES ||
                          !ARENA_APPEND(reader->arena, regions, region);
    }
    return !reader->failed;
}

/* What the counters have reserved and the regions have not. Stacks come and go too fast to tell. */
static uint64_t discrepancy(struct nmt_reader *reader, const nmt_regions *regions) {
    uint64_t bytes = 0;
    for (size_t i = 0; i < reader->nmt->category_count; i++)
        if (reader->nmt->categories[i].role != NMT_THREAD_STACK)
            bytes += nmt_mmap_at(reader, reader->mmap_summary + i * reader->mmap_size).reserved;
    for (size_t i = 0; i < regions->count; i++)
        if (regions->items[i].category->role != NMT_THREAD_STACK)
            bytes -= range_size(regions->items[i].range);
    return bytes;
}

/*
 * A node that is freed and reused under the walk can lead it past others. The counters show that,
 * unless they always differ so, as they do where the VM's own accounts are wrong.
 */
bool nmt_read_regions(struct nmt_reader *reader) {
    uint64_t list = nmt_symbol(reader, "_ZN20VirtualMemoryTracker17_reserved_regionsE").begin;
    uint64_t tree = list ? 0 : nmt_symbol(reader, REGION_TREE_SYMBOL).begin, earlier = 0;
    for (unsigned walk = 0; walk < WALKS && reader->stack_size; walk++) {
        nmt_regions regions = {0};
        nmt_reader_refresh(reader);
        if (!(list ? read_region_list(reader, list, &regions)
                   : nmt_read_region_tree(reader, tree, &regions)))
            return false;
        uint64_t missing = discrepancy(reader, &regions);
        if (!missing || missing == earlier) {
            reader->nmt->regions = regions;
            reader->nmt->dialect.map_descends = list && reader->nmt->dialect.has_mmap_peaks;
            return true;
        }
        earlier = missing;
    }
    return false;
}
