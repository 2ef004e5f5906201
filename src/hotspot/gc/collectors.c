#include "hotspot/gc/collectors.h"

const struct collector_operations *collector_of(const struct heap_reader *reader) {
    static const struct collector_operations *const COLLECTORS[] = {
        [HEAP_SERIAL] = &SERIAL_COLLECTOR,         [HEAP_CMS] = &CMS_COLLECTOR,
        [HEAP_PARALLEL] = &PARALLEL_COLLECTOR,     [HEAP_G1] = &G1_COLLECTOR,
        [HEAP_SHENANDOAH] = &SHENANDOAH_COLLECTOR, [HEAP_Z] = &Z_COLLECTOR,
        [HEAP_EPSILON] = &EPSILON_COLLECTOR,
    };
    return COLLECTORS[reader->kind];
}

struct heap_reader heap_reader_open(struct view *view) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct heap_reader reader = {view, view->layout,
                                 .kind = heap_kind_of(view->layout, &view->memory)};
    heap_needs(&reader, view->layout->has[NEED_OBJECTS] ? NULL : "what describes objects");
    reader.heap = heap_field(&reader, 0, field->heap);
    uint64_t region = reader.heap + field->heap_reserved.place;
    uint64_t begin = heap_field(&reader, region, field->region_start);
    reader.reserved =
        (struct range){begin, begin + heap_field(&reader, region, field->region_words) * WORD};
    return reader;
}

bool heap_reader_finish(const struct heap_reader *reader, struct error *error) {
    if (reader->out_of_memory)
        return error_no_memory(error);
    return layout_lacks_nothing(reader->missing, "the heap", error) &&
           (!reader->failed ||
            error_set(error, ERROR_BAD_DATA,
                      "the collector's records of the heap are unreadable or inconsistent"));
}

void heap_needs(struct heap_reader *reader, const char *missing) {
    reader->missing = reader->missing ?: missing;
    reader->failed |= missing != NULL;
}

uint64_t heap_field(struct heap_reader *reader, uint64_t structure, struct vm_field field) {
    struct record record = view_record(reader->view, structure);
    uint64_t value = record_get(&record, field);
    reader->failed |= record.failed;
    return value;
}

uint64_t heap_word(struct heap_reader *reader, uint64_t address) {
    return heap_field(reader, address, (struct vm_field){.size = WORD});
}

struct heap_space checked_space(struct heap_reader *reader, uint64_t bottom, uint64_t top,
                                uint64_t end) {
    reader->failed |= bottom < reader->reserved.begin || top < bottom || end < top ||
                      reader->reserved.end < end || (bottom | top) % WORD;
    return (struct heap_space){{bottom, end}, top};
}

struct heap_space contiguous_space(struct heap_reader *reader, uint64_t space) {
    const struct space_layout *part = space_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    return checked_space(reader, heap_field(reader, space, part->bottom),
                         heap_field(reader, space, part->top),
                         heap_field(reader, space, part->end));
}

void add_extent(struct heap_reader *reader, struct heap_map *map, struct extent extent) {
    if (!range_size(extent.range))
        return;
    struct extent *slot = ARRAY_PUSH(&map->extents);
    if (slot)
        *slot = extent;
    reader->out_of_memory |= !slot;
}

void add_space(struct heap_reader *reader, struct heap_map *map, struct heap_space space,
               enum extent_kind kind) {
    add_extent(reader, map, (struct extent){.range = used_range(space), .kind = kind});
}

void continue_extent(struct heap_map *map, struct heap_space region) {
    struct extent *last = map->extents.count ? &map->extents.items[map->extents.count - 1] : NULL;
    if (last && last->range.end == region.range.begin)
        last->range.end = region.top;
}

void add_young_generation(struct heap_reader *reader, struct heap_map *map,
                          const struct heap_summary *summary, enum extent_kind eden_kind) {
    add_space(reader, map, summary->eden, eden_kind);
    add_space(reader, map, summary->from, EXTENT_OBJECTS);
    add_space(reader, map, summary->to, EXTENT_OBJECTS); /* after a failed promotion */
}
