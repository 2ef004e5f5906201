#include "hotspot/gc/collectors.h"

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct shenandoah_usage_layout *part = shenandoah_usage_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    uint64_t owner =
        part->usage_owner.size ? heap_field(reader, reader->heap, part->usage_owner) : reader->heap;
    uint64_t count = heap_field(reader, reader->heap, part->region_count);
    summary->region_size = heap_field(reader, 0, part->region_bytes);
    summary->committed = heap_field(reader, reader->heap, part->committed);
    summary->whole = (struct heap_usage){count, count * summary->region_size,
                                         heap_field(reader, owner, part->used)};
}

static uint64_t state_named(struct heap_reader *reader, const char *name) {
    int64_t state = layout_constant(reader->layout, name, -1);
    heap_needs(reader, state < 0 ? name : NULL);
    return (uint64_t)state;
}

/* During evacuation, any region may hold a half-used GCLAB (shenandoahThreadLocalData.hpp). */
static void allow_for_copying(struct heap_map *map) {
    for (size_t i = 0; i < map->extents.count; i++)
        if (map->extents.items[i].kind == EXTENT_OBJECTS)
            map->extents.items[i].kind = EXTENT_WITH_HOLES;
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    const struct shenandoah_region_layout *part = shenandoah_region_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    heap_needs(reader,
               reader->layout->quirks.has_brooks_pointers ? "the size of a Brooks pointer" : NULL);
    uint64_t continues = state_named(reader, "ShenandoahHeapRegion::_humongous_cont");
    uint64_t chosen = state_named(reader, "ShenandoahHeapRegion::_cset");
    uint64_t chosen_and_pinned = state_named(reader, "ShenandoahHeapRegion::_pinned_cset");
    uint64_t trash = state_named(reader, "ShenandoahHeapRegion::_trash");
    uint64_t regions = heap_field(reader, reader->heap, part->regions);
    uint64_t count = heap_field(reader, reader->heap, part->count);
    bool is_copying = false;
    reader->failed |= count > MAX_REGIONS;
    for (uint64_t i = 0; i < count && !reader->failed; i++) {
        uint64_t record = heap_word(reader, regions + i * WORD);
        uint64_t state = heap_field(reader, record, part->state);
        uint64_t top = heap_field(reader, record, part->top);
        struct heap_space space =
            checked_space(reader, heap_field(reader, record, part->bottom), top, top);
        bool is_moving = state == chosen || state == chosen_and_pinned;
        is_copying |= is_moving;
        if (state == continues)
            continue_extent(map, space);
        else if (state != trash)
            add_space(reader, map, space, is_moving ? EXTENT_MOVING : EXTENT_OBJECTS);
    }
    if (is_copying)
        allow_for_copying(map);
}

const struct collector_operations SHENANDOAH_COLLECTOR = {summarize, map_heap};
