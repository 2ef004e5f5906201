#include "hotspot/gc/collectors.h"

static uint64_t free_words(struct heap_reader *reader, uint64_t space) {
    const struct cms_layout *part = cms_layout_of(reader->layout);
    uint64_t words =
        heap_field(reader, heap_field(reader, space, part->dictionary), part->dictionary_words) +
        heap_field(reader, space + part->linear_block.place, part->linear_words);
    for (uint64_t size = 0; size < CMS_FREE_LIST_COUNT; size++)
        words += size * heap_field(reader, space + part->lists.place + size * part->list_size.place,
                                   part->list_length);
    return words;
}

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct cms_layout *part = cms_layout_of(reader->layout);
    const struct space_layout *bounds = space_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    read_young_generation(reader, summary);
    uint64_t young = heap_field(reader, reader->heap, generation_layout_of(reader->layout)->young);
    uint64_t old = old_generation(reader);
    uint64_t space = heap_field(reader, old, part->space);
    uint64_t end = heap_field(reader, space, bounds->end);
    uint64_t free_bytes = free_words(reader, space) * WORD;
    summary->old = checked_space(reader, heap_field(reader, space, bounds->bottom), end, end);
    summary->old_free = MIN(free_bytes, range_size(summary->old.range));
    summary->young_collections =
        heap_field(reader, young + part->statistics.place, part->collections);
    summary->old_collections = heap_field(reader, old + part->statistics.place, part->collections);
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct heap_summary summary;
    summarize(reader, &summary);
    add_young_generation(reader, map, &summary, EXTENT_OBJECTS);
    add_space(reader, map, summary.old, EXTENT_FREE_LISTS);
}

const struct collector_operations CMS_COLLECTOR = {summarize, map_heap};
