/*
 * Allocators that replace glibc's. jemalloc and tcmalloc each keep a radix tree of two levels from
 * a page to the record of its extent, whose root is among the library's variables.
 */
#include "analysis/malloc/map.h"
#include "base/log.h"

#define LEAF_TRIALS 8
#define RECORD_WORDS 3
#define POINTER_BITS ((1ULL << 48) - WORD)

struct page_tree {
    unsigned page_bits, leaf_bits;
    uint64_t record_mask;             /* the rest of an entry is flags */
    unsigned address_word, size_word; /* in a record */
    bool counts_pages;                /* and not bytes */
};

/* jemalloc 5's rtree.h and edata.h, and gperftools' pagemap.h and span.h. */
static const struct allocator {
    const char *name;
    struct page_tree trees[2]; /* for small pages, and for those of 64 KiB */
} ALLOCATORS[] = {
    {"jemalloc",
     {{12, 18, POINTER_BITS & ~63ULL, 1, 2, false}, {16, 16, POINTER_BITS & ~63ULL, 1, 2, false}}},
    {"tcmalloc", {{13, 18, POINTER_BITS, 0, 1, true}, {16, 16, POINTER_BITS, 0, 1, true}}},
    {"mimalloc", {{0}}},
};

struct search {
    struct malloc_reading *reading;
    const struct page_tree *tree;
    struct window entries, records;
    ARRAY_OF(struct range) extents;
};

/* The extent of the entry with that index, if it covers the page that the index stands for. */
static struct range extent_of(struct search *search, uint64_t entry, uint64_t index) {
    const struct page_tree *tree = search->tree;
    uint64_t words[RECORD_WORDS];
    if (!window_read(&search->records, entry & tree->record_mask, words, sizeof words))
        return (struct range){0};
    unsigned shift = tree->counts_pages ? 0 : tree->page_bits;
    uint64_t first = words[tree->address_word] >> shift, pages = words[tree->size_word] >> shift;
    uint64_t leaf_mask = (1ULL << tree->leaf_bits) - 1;
    struct range extent = {first << tree->page_bits, (first + pages) << tree->page_bits};
    const struct residency *residency = search->reading->map->residency;
    const struct mapping_usage *usage = mapping_usage_at(residency, extent.begin);
    bool fits = (first & leaf_mask) == index && range_size(extent) && usage &&
                is_anonymous_data(&usage->mapping) && mapping_usage_at(residency, extent.end - 1);
    return fits ? extent : (struct range){0};
}

static void add_extent(struct search *search, struct range extent) {
    if (search->extents.count &&
        search->extents.items[search->extents.count - 1].end == extent.begin)
        search->extents.items[search->extents.count - 1].end = extent.end;
    else if (!ARRAY_APPEND(&search->extents, &extent, 1))
        search->reading->out_of_memory = true;
}

/* Gives up soon on what is no leaf. */
static void read_leaf(struct search *search, uint64_t leaf) {
    struct range range = {leaf, leaf + (WORD << search->tree->leaf_bits)};
    unsigned failures = 0, found = 0;
    uint64_t last = 0;
    for (struct range run;
         range_size(run = first_resident_run(search->reading->map->residency, range));) {
        uint64_t at = run.begin;
        while (at < run.end) {
            uint64_t entry = window_word(&search->entries, at), pages = 1;
            if (entry && entry != last) {
                struct range extent = extent_of(search, last = entry, (at - leaf) / WORD);
                if (range_size(extent)) {
                    add_extent(search, extent);
                    pages = range_size(extent) >> search->tree->page_bits;
                    found++;
                } else if (!found && ++failures == LEAF_TRIALS) {
                    return;
                }
            }
            at += pages * WORD;
        }
        range.begin = at;
    }
    if (found)
        add_extent(search, (struct range){leaf, range.end});
}

static void read_tree(struct search *search, const struct module *module) {
    struct malloc_reading *reading = search->reading;
    for (struct range run = {0}; range_size(run = next_variables(reading->map, module, run.end));)
        for (uint64_t at = run.begin; at < run.end; at += WORD) {
            uint64_t leaf = window_word(&reading->window, at);
            const struct mapping_usage *usage =
                leaf && leaf % WORD == 0 ? mapping_usage_at(reading->map->residency, leaf) : NULL;
            if (usage && is_anonymous_data(&usage->mapping) && !range_contains(module->range, leaf))
                read_leaf(search, leaf);
        }
}

/* Adds what is not yet in the report's ranges, which are sorted. */
static void take_extents(struct search *search) {
    struct malloc_reading *reading = search->reading;
    struct malloc_report *report = reading->report;
    size_t known = report->ranges.count;
    uint64_t end = 0;
    sort_by_address(search->extents.items, search->extents.count, sizeof(struct range));
    for (size_t i = 0; i < search->extents.count; i++) {
        struct range extent = search->extents.items[i];
        extent.begin = MAX(extent.begin, end);
        const struct range *before =
            find_at_or_before(report->ranges.items, known, sizeof extent, extent.end - 1);
        if (!range_size(extent) || (before && before->end > extent.begin) ||
            !READING_APPEND(reading, &report->ranges, extent))
            continue;
        add_total(&report->replaced,
                  (struct chunk_total){1, range_size(extent),
                                       resident_bytes(reading->map->residency, extent)});
        end = extent.end;
    }
    sort_by_address(report->ranges.items, report->ranges.count, sizeof(struct range));
    add_total(&report->usage.unknown, report->replaced);
}

static void attribute(struct malloc_reading *reading, const struct allocator *allocator,
                      const struct module *module) {
    struct search search = {reading, .entries = window_on(reading->map),
                            .records = window_on(reading->map)};
    for (size_t i = 0; i < COUNT_OF(allocator->trees) && !search.extents.count; i++)
        if ((search.tree = &allocator->trees[i])->page_bits)
            read_tree(&search, module);
    log_debug("malloc: %s has %zu runs of extents", allocator->name, search.extents.count);
    take_extents(&search);
    window_close(&search.entries);
    window_close(&search.records);
    free(search.extents.items);
    if (reading->report->replaced.count)
        add_gap(reading, "how much of %s's memory is in use, and how much is free, is not known",
                allocator->name);
    else
        add_gap(reading, "%s is loaded, but which mappings are its own is not known",
                allocator->name);
}

void find_replacement(struct malloc_reading *reading) {
    const struct modules *modules = reading->request->modules;
    for (size_t i = 0; i < modules->loaded.count; i++)
        for (size_t j = 0; j < COUNT_OF(ALLOCATORS); j++) {
            const struct module *module = modules->loaded.items[i].module;
            if (!strstr(module->name, ALLOCATORS[j].name))
                continue;
            reading->report->replacement = ALLOCATORS[j].name;
            reading->report->replacement_path = arena_string(reading->arena, module->path);
            attribute(reading, &ALLOCATORS[j], module);
            return;
        }
}
