#include "hotspot/gc/collectors.h"

void read_young_generation(struct heap_reader *reader, struct heap_summary *summary) {
    const struct generation_layout *part = generation_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    uint64_t young = heap_field(reader, reader->heap, part->young);
    summary->eden = contiguous_space(reader, heap_field(reader, young, part->eden));
    summary->from = contiguous_space(reader, heap_field(reader, young, part->from));
    summary->to = contiguous_space(reader, heap_field(reader, young, part->to));
}

uint64_t old_generation(struct heap_reader *reader) {
    return heap_field(reader, reader->heap, old_generation_field(reader->layout));
}

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    struct vm_field tenured = generation_layout_of(reader->layout)->tenured;
    read_young_generation(reader, summary);
    summary->old = contiguous_space(reader, heap_field(reader, old_generation(reader), tenured));
}

static bool find_offsets(struct heap_reader *reader, uint64_t bottom, struct offset_table *found) {
    const struct generation_layout *part = generation_layout_of(reader->layout);
    struct view *view = reader->view;
    uint64_t table = view_pointer(view, old_generation(reader), part->offset_table);
    uint64_t first = view_pointer(view, table, part->offsets);
    found->card_size = card_size(reader->layout, &view->memory);
    found->base =
        first ? first - bottom / found->card_size : view_pointer(view, table, part->offsets_biased);
    return found->base != 0;
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct heap_summary summary;
    summarize(reader, &summary);
    add_young_generation(reader, map, &summary, EXTENT_OBJECTS);
    bool has_offsets = find_offsets(reader, summary.old.range.begin, &map->offsets);
    add_extent(reader, map,
               (struct extent){.range = used_range(summary.old), .has_offsets = has_offsets});
}

const struct collector_operations SERIAL_COLLECTOR = {summarize, map_heap};
