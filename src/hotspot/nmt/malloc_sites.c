/* The table of malloc's call sites (mallocSiteTable.hpp). No entry ever leaves it. */
#include "base/chain.h"
#include "hotspot/nmt/reader.h"

#define ALLOCATED_BUCKETS 4099 /* where the table is not itself the variable */
#define MAX_UNCOUNTED 64       /* entries that are being added */

/* Offsets in an entry, which begins with its stack and ends with the next. 0 is for none. */
struct entry_shape {
    uint64_t size, counter, tag, hash;
};

static bool find_shape(struct nmt_reader *reader, struct entry_shape *shape) {
    struct range own = nmt_symbol(reader, "_ZN15MallocSiteTable27_hash_entry_allocation_siteE");
    uint64_t size = range_size(own), stack = reader->stack_size;
    if (size == WORD) {
        own.begin = nmt_word(reader, own.begin);
        size = range_size(nmt_symbol(reader, "_ZZN15MallocSiteTable10initializeEvE5entry"));
    }
    if (size <= stack)
        return false;
    uint64_t counted = stack + reader->counter_size;
    if (stack == sizeof(struct nmt_stack) && size == counted + 3 * WORD)
        *shape = (struct entry_shape){size, .counter = stack + WORD, stack, .hash = counted + WORD};
    else if (stack == sizeof(struct nmt_stack) + WORD && size == counted + 2 * WORD)
        *shape = (struct entry_shape){size, .counter = stack, .tag = counted};
    else if (stack == sizeof(struct nmt_stack) + WORD && size == counted + WORD)
        *shape = (struct entry_shape){size, .counter = stack};
    else
        return false;

    /* One entry counts the allocations of all the others, so its content is known. */
    struct nmt_counter entries = nmt_counter_at(reader, own.begin + shape->counter);
    return entries.count && entries.size % size == 0 &&
           distance_between(entries.size / size, entries.count) <= MAX_UNCOUNTED &&
           (!shape->tag || nmt_category_at(reader, own.begin + shape->tag)->role == NMT_TRACKING);
}

bool nmt_read_malloc_sites(struct nmt_reader *reader) {
    struct entry_shape shape;
    struct range table = nmt_symbol(reader, "_ZN15MallocSiteTable6_tableE");
    if (!table.begin || !find_shape(reader, &shape))
        return false;
    uint64_t buckets = range_size(table) / WORD, seen = 0;
    if (buckets == 1) {
        table.begin = nmt_word(reader, table.begin);
        buckets = ALLOCATED_BUCKETS;
    }
    nmt_sites sites = {0};
    for (uint64_t i = 0; i < buckets && !reader->failed; i++) {
        struct chain chain = {0};
        for (uint64_t entry = nmt_word(reader, table.begin + i * WORD); entry;
             entry = nmt_word(reader, entry + shape.size - WORD)) {
            struct nmt_site site = {
                .stack = nmt_stack_at(reader, entry),
                .category = shape.tag ? nmt_category_at(reader, entry + shape.tag) : NULL,
                .malloc = nmt_counter_at(reader, entry + shape.counter)};
            if (!chain_goes_on(&chain, entry, NMT_MAX_NODES) || ++seen > NMT_MAX_NODES ||
                (shape.hash && nmt_int(reader, entry + shape.hash) % buckets != i) ||
                (site.malloc.size && !ARENA_APPEND(reader->arena, &sites, site)))
                return false;
        }
    }
    if (!reader->failed)
        reader->nmt->malloc_sites = sites;
    return !reader->failed;
}
