#include "hotspot/gc/g1_marks.h"

static struct g1_region read_region(struct heap_reader *reader, const struct g1_tags *tags,
                                    uint64_t record, uint64_t size) {
    const struct g1_region_layout *part = g1_region_layout_of(reader->layout);
    uint64_t bottom = heap_field(reader, record, part->bottom);
    uint64_t top = heap_field(reader, record, part->top);
    /* In JDK 8 a humongous object's first region spans all of it (heapRegion.cpp). */
    return (struct g1_region){
        .space = checked_space(reader, bottom, MIN(top, bottom + size), bottom + size),
        .record = record,
        .type = g1_type_of_tag(tags, heap_field(reader, record, tags->field)),
        .is_pinned = view_pointer(reader->view, record, part->pins) != 0};
}

static void read_regions(struct heap_reader *reader, struct heap_summary *summary) {
    const struct g1_region_layout *part = g1_region_layout_of(reader->layout);
    struct g1_tags tags = g1_tags_of(reader->layout);
    heap_needs(reader, part->missing ?: tags.field.size ? NULL : "G1HeapRegion::_type");
    uint64_t manager = reader->heap + part->manager.place;
    if (part->manager_pointer.size) /* JDK 12 to 15 */
        manager = heap_word(reader, manager);
    uint64_t table = manager + part->table.place;
    uint64_t entries = heap_field(reader, table, part->entries);
    uint64_t length = heap_field(reader, table, part->length);
    summary->region_size = heap_field(reader, 0, part->region_bytes);
    summary->whole = (struct heap_usage){length, .capacity = length * summary->region_size};
    reader->failed |= length > MAX_REGIONS || !summary->region_size;
    if (reader->failed)
        return;
    struct g1_region *regions = arena_array(reader->view->arena, length, sizeof *regions);
    reader->out_of_memory |= !regions;
    summary->regions = regions;
    for (uint64_t i = 0; regions && i < length && !reader->failed; i++) {
        uint64_t record = heap_word(reader, entries + i * WORD);
        if (record)
            regions[summary->region_count++] =
                read_region(reader, &tags, record, summary->region_size);
    }
}

static struct heap_usage read_counters(struct heap_reader *reader, uint64_t region_size,
                                       struct vm_field committed, struct vm_field used) {
    uint64_t counters =
        heap_field(reader, reader->heap, g1_usage_layout_of(reader->layout)->counters);
    uint64_t bytes = heap_field(reader, counters, used);
    return (struct heap_usage){bytes / region_size, heap_field(reader, counters, committed), bytes};
}

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct g1_usage_layout *part = g1_usage_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    read_regions(reader, summary);
    if (reader->failed)
        return;
    uint64_t size = summary->region_size;
    uint64_t owner =
        part->allocator.size ? heap_field(reader, reader->heap, part->allocator) : reader->heap;
    summary->whole.used = heap_field(reader, owner, part->used);
    summary->g1_eden = read_counters(reader, size, part->eden_committed, part->eden_used);
    summary->g1_survivor =
        read_counters(reader, size, part->survivor_committed, part->survivor_used);
    summary->g1_old = read_counters(reader, size, part->old_committed, part->old_used);
    summary->g1_old.regions = 0;
    for (size_t i = 0; i < summary->region_count; i++)
        summary->g1_old.regions += summary->regions[i].type > G1_SURVIVOR;
}

static void add_old_region(struct heap_reader *reader, struct heap_map *map,
                           const struct g1_region *region, struct vm_field marked_up_to) {
    struct range used = used_range(region->space);
    if (!marked_up_to.size) {
        add_space(reader, map, region->space, EXTENT_WITH_HOLES);
        return;
    }
    uint64_t limit = heap_field(reader, region->record, marked_up_to);
    add_extent(reader, map, (struct extent){{used.begin, limit}, .kind = EXTENT_MARKED});
    add_extent(reader, map, (struct extent){{limit, used.end}, .kind = EXTENT_OBJECTS});
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct heap_summary summary = {0};
    read_regions(reader, &summary);
    if (reader->failed)
        return;
    struct vm_field marked_up_to = find_g1_marks(reader, &summary, &map->marks);
    for (size_t i = 0; i < summary.region_count; i++) {
        const struct g1_region *region = &summary.regions[i];
        if (region->type == G1_CONTINUES_HUMONGOUS)
            continue_extent(map, region->space);
        else if (region->type == G1_OLD)
            add_old_region(reader, map, region, marked_up_to);
        else if (region->type != G1_FREE)
            add_space(reader, map, region->space, EXTENT_OBJECTS);
    }
}

const struct collector_operations G1_COLLECTOR = {summarize, map_heap};
