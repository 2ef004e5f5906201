#include "hotspot/gc/heap_state.h"

#include "hotspot/gc/zgc_pointers.h"

struct range heap_reserved(struct view *view) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t region = view_pointer(view, 0, field->heap) + field->heap_reserved.place;
    uint64_t begin = view_pointer(view, region, field->region_start);
    return (struct range){begin, begin + view_pointer(view, region, field->region_words) * WORD};
}

struct range heap_range_at(struct view *view, uint64_t address) {
    if (uses_zgc(view) && view->layout->zgc.granules.size)
        return zgc_granule_at(view, address);
    struct range heap = heap_reserved(view);
    return range_contains(heap, address) ? heap : (struct range){0};
}

bool heap_counts_collections(const struct view *view) {
    return view->layout->has[NEED_OBJECTS] && view->layout->collector != COLLECTOR_SHENANDOAH;
}

bool heap_activity_now(struct view *view, struct heap_activity *activity) {
    const typeof(view->layout->field) *field = &view->layout->field;
    struct target *target = view->memory.target;
    uint64_t heap = view_pointer(view, 0, field->heap);
    uint8_t collecting = 0;
    *activity = (struct heap_activity){0};
    bool read = heap && field->heap_collections.size &&
                target_read(target, heap + field->heap_collections.place, &activity->collections,
                            field->heap_collections.size);
    if (read && field->heap_collecting.size)
        target_read(target, heap + field->heap_collecting.place, &collecting, 1);
    activity->collecting = collecting;
    activity->collections ^= uses_zgc(view) ? zgc_colour_now(view) << 16 : 0;
    return read;
}
