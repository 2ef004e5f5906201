#include "hotspot/gc/collectors.h"

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct epsilon_layout *part = epsilon_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    summary->old = contiguous_space(reader, heap_field(reader, reader->heap, part->space));
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct heap_summary summary;
    summarize(reader, &summary);
    add_space(reader, map, summary.old, EXTENT_OBJECTS);
}

const struct collector_operations EPSILON_COLLECTOR = {summarize, map_heap};
