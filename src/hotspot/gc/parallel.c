#include "hotspot/gc/collectors.h"

static struct heap_space read_space(struct heap_reader *reader, uint64_t generation,
                                    struct vm_field field) {
    const struct parallel_layout *part = parallel_layout_of(reader->layout);
    uint64_t space = heap_field(reader, generation, field);
    return checked_space(reader, heap_field(reader, space, part->bottom),
                         heap_field(reader, space, part->top),
                         heap_field(reader, space, part->end));
}

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct parallel_layout *part = parallel_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    uint64_t young = heap_field(reader, reader->heap, part->young);
    summary->eden = read_space(reader, young, part->eden);
    summary->from = read_space(reader, young, part->from);
    summary->to = read_space(reader, young, part->to);
    summary->old = read_space(reader, heap_field(reader, reader->heap, part->old), part->tenured);
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct heap_summary summary;
    summarize(reader, &summary);
    /* With NUMA, each node fills its own part of eden (mutableNUMASpace.hpp). */
    bool is_divided = layout_flag_is_on(reader->layout, &reader->view->memory, "UseNUMA", false);
    add_young_generation(reader, map, &summary, is_divided ? EXTENT_WITH_HOLES : EXTENT_OBJECTS);
    add_space(reader, map, summary.old, EXTENT_OBJECTS);
}

const struct collector_operations PARALLEL_COLLECTOR = {summarize, map_heap};
