/* ZGC never fills the holes in its pages, so only a TLAB or a large page can be walked for sure. */
#include "hotspot/gc/zgc_pointers.h"

#include "hotspot/gc/collectors.h"

#define MAX_PARTITIONS 1024
#define LARGEST_MEDIUM_PAGE (32 * MIB)

struct z_partitions z_partitions_of(struct heap_reader *reader) {
    const struct z_layout *part = running_z_layout(reader->layout);
    const struct zgc_layout *zgc = &reader->layout->zgc;
    heap_needs(reader, part->missing);
    uint64_t allocator = reader->heap + zgc->heap.place + zgc->allocator.place;
    uint64_t first = allocator, count = 1;
    if (part->partitions.size) {
        first = heap_field(reader, allocator, part->partitions);
        count = heap_field(reader, 0, part->partition_count);
    }
    reader->failed |= count > MAX_PARTITIONS;
    return (struct z_partitions){allocator, first, count};
}

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct z_layout *part = running_z_layout(reader->layout);
    struct z_partitions all = z_partitions_of(reader);
    summary->whole.capacity =
        heap_field(reader, all.allocator + part->physical.place, part->max_capacity);
    for (uint64_t i = 0; i < all.count && !reader->failed; i++) {
        uint64_t partition = all.first + i * Z_PARTITION_STRIDE;
        summary->whole.used += heap_field(reader, partition, part->used);
        summary->committed += heap_field(reader, partition + part->physical.place, part->capacity);
    }
}

/* A medium page is about a 32nd of the heap, with 8,192 places for objects (zHeuristics.cpp). */
static uint32_t medium_alignment(struct heap_reader *reader) {
    int64_t fixed_shift = layout_constant(reader->layout, "ZObjectAlignmentMediumShift", 0);
    struct heap_summary summary = {0};
    summarize(reader, &summary);
    uint64_t page = LARGEST_MEDIUM_PAGE;
    while (!fixed_shift && page > ZGC_GRANULE && page > summary.whole.capacity / 32)
        page /= 2;
    return (uint32_t)(page / 8192);
}

static uint64_t page_end(struct view *view, uint64_t page, uint64_t begin) {
    uint64_t end = begin;
    while (end < begin + LARGEST_MEDIUM_PAGE && zgc_page_at(view, end) == page)
        end += ZGC_GRANULE;
    return end;
}

static void add_page(struct heap_reader *reader, struct heap_map *map, uint64_t page,
                     struct range zgc_view, uint32_t alignment) {
    int64_t type = (int64_t)heap_field(reader, page, reader->layout->zgc.page_type);
    bool is_large = type == reader->layout->constant.z_large_page;
    bool is_medium = type == reader->layout->constant.z_medium_page;
    uint64_t begin = heap_field(reader, page, reader->layout->zgc.page_range);
    uint64_t top = heap_field(reader, page, z_page_top(reader->layout));
    reader->failed |= top > range_size(zgc_view);
    struct extent extent = {{zgc_view.begin + begin, zgc_view.begin + top},
                            is_large ? EXTENT_OBJECTS : EXTENT_WITH_HOLES,
                            .alignment = is_medium ? alignment : 0};
    if (is_large)
        extent.alignment = ZGC_GRANULE;
    if (zgc_is_compacting(reader->view, extent.range.begin)) {
        map->is_compacting = true;
        extent.range.end = page_end(reader->view, page, extent.range.begin);
    }
    add_extent(reader, map, extent);
}

/* The table of pages is huge and sparse, so the mappings say which parts of it to read. */
static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct view *view = reader->view;
    const struct target *target = view->memory.target;
    heap_needs(reader, view->layout->zgc.granules.size ? NULL : "ZGranuleMapForPageTable::_map");
    uint32_t alignment = medium_alignment(reader);
    struct range zgc_view = zgc_good_view(view);
    if (view->layout->collector == COLLECTOR_Z) {
        map->zgc_view = zgc_view.begin;
        map->view_mask = 7 * range_size(zgc_view);
    }
    uint64_t previous = 0, granules = 0;
    for (size_t i = 0; i < target->mappings.count; i++) {
        if (!target->mappings.items[i].readable)
            continue;
        struct range mapped = target->mappings.items[i].range;
        for (uint64_t at = MAX(mapped.begin, zgc_view.begin);
             at < MIN(mapped.end, zgc_view.end) && !reader->failed; at += ZGC_GRANULE) {
            uint64_t page = zgc_page_at(view, at);
            if (page && page != previous)
                add_page(reader, map, page, zgc_view, alignment);
            previous = page;
            reader->failed |= ++granules > 4 * MAX_REGIONS;
        }
    }
}

const struct collector_operations Z_COLLECTOR = {summarize, map_heap};
