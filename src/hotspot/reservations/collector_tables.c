/* Searches the records around the CollectedHeap for those that describe a mapped table. */
#include <inttypes.h>

#include "base/log.h"
#include "hotspot/gc/collectors.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/libjvm_data.h"
#include "hotspot/reservations/reservations.h"

#define ROOT_WORDS 1024
#define LONGEST_WORDS 8192
#define RECORD_WORDS 256
#define PS_SPACE_WORDS 8
#define MAX_TABLES 1000
#define LONGEST_LINE 256        /* of a processor's cache */
#define SHAPE_WORDS 11          /* the most that one shape takes */
#define MARK_CHUNK_ENTRIES 1024 /* G1CMMarkStack::TaskQueueEntryChunk, with its link */
#define Z_STACK_STEP (32 * MIB) /* ZMarkStackSpaceExpandSize in JDK 17's zGlobals.hpp */

static const char BITMAPS[] = "mark bitmaps", CARD_TABLES[] = "card and offset tables",
                  MARK_STACKS[] = "mark stacks", Z_TABLES[] = "page and forwarding tables";

// clang-format off
#define OWNER_FIELDS(X) \
    X(barriers, OPTIONAL, "BarrierSet::_barrier_set", "BarrierSet::_bs", "oopDesc::_bs") \
    X(z_heap_size, OPTIONAL, "ZCollectedHeap") \
    X(x_heap_size, OPTIONAL, "XCollectedHeap")
// clang-format on
LAYOUT_PART(table_owner_layout, OWNER_FIELDS)

struct search {
    struct heap_reader heap;
    const struct residency *residency;
    struct address_map visited; /* the hops that were left at each record, from 1 */
    uint64_t card_size, bitmap_ratio, most_mark_chunks;
    const char *space_name; /* for a VirtualSpace */
    reservation_list *tables;
};

static void add_table(struct search *search, uint64_t begin, uint64_t size, const char *name) {
    struct range heap = search->heap.reserved;
    struct reservation table = {{begin, begin + align_up(size, search->residency->page_size)},
                                name};
    if (!is_anonymous_range(search->residency, table.range) ||
        (search->heap.kind != HEAP_Z && table.range.end > heap.begin && begin < heap.end))
        return;
    for (size_t i = 0; i < search->tables->count; i++)
        if (search->tables->items[i].range.begin == begin || i == MAX_TABLES)
            return;
    log_debug("%s: %#" PRIx64 ", %" PRIu64 " bytes", name, begin, size);
    search->heap.out_of_memory |= !ARENA_APPEND(search->heap.view->arena, search->tables, table);
}

static bool is_power_of_two(uint64_t value) {
    return value && !(value & (value - 1));
}

/* Whether that is a table with one byte for each `ratio` of the heap, rounded up to its pages. */
static bool is_share_of_heap(const struct search *search, uint64_t size, uint64_t ratio) {
    uint64_t least = range_size(search->heap.reserved) / ratio;
    return size >= least && size - least <= MAX(search->residency->page_size, MIN(least, 2 * MIB));
}

/*
 * The bounds of what is reserved, then of what is committed. A PSVirtualSpace has an alignment
 * before them, and a VirtualSpace repeats its end as _upper_high_boundary.
 */
static void match_space(struct search *search, const uint64_t *word) {
    bool is_parallel = search->heap.kind == HEAP_PARALLEL;
    const uint64_t *bounds = word + is_parallel;
    if ((is_parallel ? is_power_of_two(word[0]) && word[0] >= 4 * KIB : word[10] == word[1]) &&
        bounds[2] == bounds[0] && bounds[3] >= bounds[0] && bounds[3] <= bounds[1])
        add_table(search, bounds[0], bounds[1] - bounds[0], search->space_name);
}

/* A CardTable: the heap's MemRegion, and soon a page size, the size of the bytes, and those. */
static void match_card_table(struct search *search, const uint64_t *word) {
    struct range heap = search->heap.reserved;
    if (word[0] != heap.begin || word[1] != range_size(heap) / WORD)
        return;
    for (size_t i = 2; i <= 4; i++)
        if (is_power_of_two(word[i]) && is_share_of_heap(search, word[i + 1], search->card_size))
            add_table(search, word[i + 2], word[i + 1], CARD_TABLES);
}

/* A G1CMMarkStack has its greatest size, its chunks and their number. From JDK 22 it has buckets.
 */
static void match_mark_stack(struct search *search, const uint64_t *word) {
    uint64_t chunk_size = MARK_CHUNK_ENTRIES * WORD, most = search->most_mark_chunks, buckets[32];
    if (word[0] == most && word[2] <= most)
        add_table(search, word[1], word[2] * chunk_size, MARK_STACKS);
    if (!is_power_of_two(word[0]) || word[1] != most || word[2] < word[0] || word[2] > most)
        return;
    size_t count = read_resident_words(search->residency, &search->heap.view->memory, word[5],
                                       buckets, MIN(word[3], COUNT_OF(buckets)));
    for (size_t i = 0; i < count; i++)
        add_table(search, buckets[i], (word[0] << (i ? i - 1 : 0)) * chunk_size, MARK_STACKS);
}

/* A G1PageBasedVirtualSpace: its bounds, the size of its tail, and that of its pages. */
static void match_g1(struct search *search, const uint64_t *word) {
    uint64_t size = word[1] - word[0];
    if (is_power_of_two(word[3]) && word[3] >= 4 * KIB && word[2] < word[3]) {
        if (is_share_of_heap(search, size, search->card_size))
            add_table(search, word[0], size, CARD_TABLES);
        else if (is_share_of_heap(search, size, search->bitmap_ratio))
            add_table(search, word[0], size, BITMAPS);
    }
    match_mark_stack(search, word);
}

/*
 * The MemRegions of the bitmap and of the auxiliary one, which from JDK 16 have two bits for each
 * place (shenandoahHeap.hpp).
 */
static void match_shenandoah(struct search *search, const uint64_t *word) {
    uint64_t size = word[1] * WORD;
    if (word[3] == word[1] && word[2] != word[0] &&
        (is_share_of_heap(search, size, search->bitmap_ratio) ||
         is_share_of_heap(search, size, search->bitmap_ratio / 2))) {
        add_table(search, word[0], size, BITMAPS);
        add_table(search, word[2], size, BITMAPS);
    }
}

/* A ZMarkStackSpace has its start, top and end. In JDK 11 the start is a fixed, round address. */
static void match_zgc(struct search *search, const uint64_t *word) {
    if (word[0] > word[1])
        return;
    if (word[1] <= word[2] && (word[2] - word[0]) % Z_STACK_STEP == 0)
        add_table(search, word[0], word[2] - word[0], MARK_STACKS);
    const struct mapping_usage *usage = mapping_usage_at(search->residency, word[1] - 1);
    if (usage && usage->mapping.range.end == word[1] && usage->mapping.range.begin <= word[0] &&
        usage->mapping.range.begin % (MIB * MIB) == 0)
        add_table(search, usage->mapping.range.begin, range_size(usage->mapping.range),
                  MARK_STACKS);
}

static void match(struct search *search, const uint64_t *word) {
    if (search->heap.kind == HEAP_Z) {
        match_zgc(search, word);
        return;
    }
    match_card_table(search, word);
    if (search->heap.kind == HEAP_SHENANDOAH)
        match_shenandoah(search, word);
    else
        match_space(search, word);
    if (search->heap.kind == HEAP_G1)
        match_g1(search, word);
}

/* No record says how long it is, so this also reads into its neighbours. */
// NOLINTNEXTLINE(misc-no-recursion): `hops` bounds it
static void visit(struct search *search, uint64_t address, size_t length, uintptr_t hops) {
    struct view *view = search->heap.view;
    if (!address || address % WORD || lies_in_libjvm(view, address) ||
        (search->heap.kind != HEAP_Z && range_contains(search->heap.reserved, address)) ||
        !is_resident(search->residency, address) ||
        (uintptr_t)address_map_get(&search->visited, address) > hops)
        return;
    AUTO_FREE uint64_t *words = calloc(length + SHAPE_WORDS, WORD);
    if (!words || !address_map_put(&search->visited, address, (void *)(hops + 1))) {
        search->heap.out_of_memory = true;
        return;
    }
    size_t count = read_resident_words(search->residency, &view->memory, address, words, length);
    for (size_t i = 0; i < count; i++)
        if (words[i])
            match(search, words + i);
    for (size_t i = 0; hops && i < count; i++)
        visit(search, words[i], RECORD_WORDS, hops - 1);
}

/* PSParallelCompact's variables point to the PSVirtualSpaces of its bitmap and its summaries. */
static void search_parallel(struct search *search, const struct span *bss) {
    const uint64_t *variables = bss->buffer;
    search->space_name = "offset table, mark bitmap and compaction tables";
    for (size_t i = 0; i < bss->done / WORD; i++)
        visit(search, variables[i], PS_SPACE_WORDS, 0);
    address_map_clear(&search->visited);
    struct heap_reader *heap = &search->heap;
    visit(search, view_pointer(heap->view, heap->heap, parallel_layout_of(heap->layout)->old),
          RECORD_WORDS, 2);
}

/* A ZGranuleMap has its length and its pointers. That of JDK 11 has only those. */
static void add_granule_map(struct search *search, uint64_t map) {
    struct view *view = search->heap.view;
    struct vm_field entries = view->layout->zgc.granules;
    uint64_t length = entries.place ? memory_pointer(&view->memory, map)
                                    : range_size(zgc_good_view(view)) / ZGC_GRANULE;
    add_table(search, view_pointer(view, map, entries), length * WORD, Z_TABLES);
}

static void search_zgc(struct search *search) {
    struct view *view = search->heap.view;
    const struct zgc_layout *zgc = &view->layout->zgc;
    const struct table_owner_layout *part = table_owner_layout_of(view->layout);
    add_granule_map(search, search->heap.heap + zgc->heap.place + zgc->page_table.place);
    for (unsigned generation = 0; generation < 2; generation++)
        add_granule_map(search, zgc_forwarding_table(view, generation));
    uint64_t size = zgc->is_renamed ? part->x_heap_size.place : part->z_heap_size.place;
    visit(search, search->heap.heap, MIN(size / WORD, LONGEST_WORDS), 0);
}

/* G1FromCardCache has a row for each region, after a table of pointers to them (padded.inline.hpp).
 */
static void search_card_cache(struct search *search, const struct span *bss) {
    struct view *view = search->heap.view;
    uint64_t region = view_pointer(view, 0, g1_region_layout_of(view->layout)->region_bytes);
    uint64_t table_size = range_size(search->heap.reserved) / MAX(region, 1) * WORD, rows[2];
    const uint64_t *variables = bss->buffer;
    for (const uint64_t *at = variables; at < variables + bss->done / WORD; at++)
        if (*at && *at % search->residency->page_size == 0 &&
            read_resident_words(search->residency, &view->memory, *at, rows, 2) == 2 &&
            rows[0] - *at - table_size < LONGEST_LINE && rows[1] > rows[0] &&
            memory_pointer(&view->memory, *at + table_size - WORD) ==
                rows[0] + (rows[1] - rows[0]) * (table_size / WORD - 1))
            add_table(search, *at, rows[0] - *at + (rows[1] - rows[0]) * (table_size / WORD),
                      CARD_TABLES);
}

static void add_shenandoah_regions(struct search *search) {
    struct view *view = search->heap.view;
    const struct shenandoah_region_layout *part = shenandoah_region_layout_of(view->layout);
    uint64_t regions = view_pointer(view, search->heap.heap, part->regions);
    uint64_t first = memory_pointer(&view->memory, regions);
    uint64_t stride = memory_pointer(&view->memory, regions + WORD) - first;
    uint64_t size = stride * view_pointer(view, search->heap.heap, part->count);
    bool has_huge_pages =
        layout_flag_is_on(view->layout, &view->memory, "UseTransparentHugePages", false) ||
        layout_flag_is_on(view->layout, &view->memory, "UseLargePages", false);
    add_table(search, first, has_huge_pages ? align_up(size, 2 * MIB) : size, "region records");
}

bool collector_tables_read(struct view *view, const struct residency *residency,
                           const struct span *bss, reservation_list *tables) {
    struct search search = {
        .heap = heap_reader_open(view),
        .residency = residency,
        .card_size = MAX(card_size(view->layout, &view->memory), 1),
        .bitmap_ratio = 8 * MAX(object_alignment(view->layout, &view->memory), WORD),
        .most_mark_chunks =
            align_up(size_flag(view, "MarkStackSizeMax"), MARK_CHUNK_ENTRIES) / MARK_CHUNK_ENTRIES,
        .space_name = CARD_TABLES,
        .tables = tables};
    enum heap_kind kind = search.heap.kind;
    if (kind == HEAP_EPSILON || search.heap.failed)
        return true;
    if (kind == HEAP_PARALLEL)
        search_parallel(&search, bss);
    if (kind == HEAP_SHENANDOAH)
        add_shenandoah_regions(&search);
    if (kind == HEAP_G1) {
        search.space_name = MARK_STACKS; /* of JDK 8 */
        search_card_cache(&search, bss);
    }
    if (kind == HEAP_CMS) {
        search.space_name = "offset table, mark bitmaps and mark stack";
        visit(&search,
              view_pointer(view, old_generation(&search.heap), cms_layout_of(view->layout)->space),
              LONGEST_WORDS, 1);
    }
    if (kind == HEAP_Z)
        search_zgc(&search);
    else
        visit(&search, search.heap.heap, ROOT_WORDS, 2);
    visit(&search, view_pointer(view, 0, table_owner_layout_of(view->layout)->barriers),
          RECORD_WORDS, 1);
    address_map_clear(&search.visited);
    return !search.heap.out_of_memory;
}
