#include "hotspot/heap_state.h"

#include "hotspot/zgc.h"

struct range heap_reserved(struct jvm *jvm) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t region = jvm_pointer(jvm, 0, field->heap) + field->heap_reserved.place;
    uint64_t begin = jvm_pointer(jvm, region, field->region_start);
    return (struct range){begin, begin + jvm_pointer(jvm, region, field->region_words) * WORD};
}

struct range heap_range_at(struct jvm *jvm, uint64_t address) {
    if (uses_zgc(jvm) && jvm->layout.zgc.granules.size)
        return zgc_granule_at(jvm, address);
    struct range heap = heap_reserved(jvm);
    return range_contains(heap, address) ? heap : (struct range){0};
}

bool heap_counts_collections(const struct jvm *jvm) {
    return jvm->layout.has[NEED_OBJECTS] && jvm->layout.collector != COLLECTOR_SHENANDOAH;
}

bool heap_activity_now(struct jvm *jvm, struct heap_activity *activity) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    struct target *target = jvm->memory.target;
    uint64_t heap = jvm_pointer(jvm, 0, field->heap);
    uint8_t collecting = 0;
    *activity = (struct heap_activity){0};
    bool read = heap && field->heap_collections.size &&
                target_read(target, heap + field->heap_collections.place, &activity->collections,
                            field->heap_collections.size);
    if (read && field->heap_collecting.size)
        target_read(target, heap + field->heap_collecting.place, &collecting, 1);
    activity->collecting = collecting;
    activity->collections ^= uses_zgc(jvm) ? zgc_colour_now(jvm) << 16 : 0;
    return read;
}
