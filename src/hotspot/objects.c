#include "hotspot/objects.h"

#include "base/text.h"
#include "hotspot/zgc.h"

#define MAX_TEXT_BYTES (64 * KIB)
#define MARK_UNLOCKED 1
#define MARK_FORWARDED 3

static bool uses_zgc(const struct jvm *jvm) {
    return jvm->layout.collector == COLLECTOR_Z ||
           jvm->layout.collector == COLLECTOR_GENERATIONAL_Z;
}

static uint64_t current_address(struct jvm *jvm, uint64_t reference) {
    if (uses_zgc(jvm))
        return zgc_resolve(jvm, reference);
    if (jvm->layout.collector != COLLECTOR_SHENANDOAH)
        return reference;
    uint64_t mark = memory_pointer(&jvm->memory, reference);
    return (mark & 3) == MARK_FORWARDED && mark > MARK_FORWARDED ? mark - MARK_FORWARDED
                                                                 : reference;
}

uint64_t object_of_root(struct jvm *jvm, uint64_t value, struct vm_field field) {
    return current_address(jvm, field.is_handle ? memory_pointer(&jvm->memory, value) : value);
}

uint64_t object_in_root(struct jvm *jvm, uint64_t structure, struct vm_field field) {
    return object_of_root(jvm, jvm_pointer(jvm, structure, field), field);
}

static uint64_t decompress(struct jvm *jvm, uint64_t narrow, struct vm_field base,
                           struct vm_field shift) {
    return narrow ? jvm_pointer(jvm, 0, base) + (narrow << (jvm_pointer(jvm, 0, shift) & 31)) : 0;
}

static uint32_t read_u32(struct jvm *jvm, uint64_t address) {
    uint32_t value;
    return memory_read(&jvm->memory, address, &value, sizeof value) ? value : 0;
}

uint64_t object_in_field(struct jvm *jvm, uint64_t object, struct java_field field) {
    const struct layout *layout = &jvm->layout;
    if (!object || !field.offset)
        return 0;
    if (!layout->compressed_oops)
        return current_address(jvm, memory_pointer(&jvm->memory, object + field.offset));
    return current_address(jvm, decompress(jvm, read_u32(jvm, object + field.offset),
                                           layout->field.oop_base, layout->field.oop_shift));
}

bool object_number(struct jvm *jvm, uint64_t object, struct java_field field, int64_t *value) {
    uint8_t size = field.type == 'J' ? 8 : field.type == 'I' ? 4 : strchr("SC", field.type) ? 2 : 1;
    struct vm_field place = {.place = field.offset, .size = size, .is_signed = field.type != 'C'};
    uint64_t bits = 0;
    bool read = field.offset && vm_field_read(&jvm->memory, object, place, &bits);
    *value = (int64_t)bits;
    return read;
}

uint64_t object_class(struct jvm *jvm, uint64_t object) {
    const struct layout *layout = &jvm->layout;
    if (!layout->compressed_classes)
        return memory_pointer(&jvm->memory, object + WORD);
    uint64_t narrow = layout->compact_headers
                          ? memory_pointer(&jvm->memory, object) >> layout->compact_class_shift
                          : read_u32(jvm, object + WORD);
    return decompress(jvm, narrow, layout->field.klass_base, layout->field.klass_shift);
}

uint32_t object_hash(struct jvm *jvm, uint64_t object) {
    uint64_t mark = memory_pointer(&jvm->memory, object);
    return (mark & 7) == MARK_UNLOCKED ? mark >> 8 & INT32_MAX : 0;
}

const char *array_text(struct jvm *jvm, uint64_t array, bool bytes_are_utf16, struct arena *arena) {
    const struct layout *layout = &jvm->layout;
    uint64_t klass = object_class(jvm, array);
    const char *type = class_name(jvm, klass);
    bool is_chars = type && strcmp(type, "[C") == 0;
    if (!is_chars && !(type && strcmp(type, "[B") == 0))
        return NULL;
    uint64_t length_offset = layout->compact_headers ? 8 : layout->compressed_classes ? 12 : 16;
    uint64_t header_size = jvm_pointer(jvm, klass, layout->field.class_layout) >> 16 & 0xff;
    uint64_t size = (uint64_t)read_u32(jvm, array + length_offset) << is_chars;
    size = MIN(size, MAX_TEXT_BYTES);
    AUTO_FREE uint8_t *bytes = malloc(size + 1);
    if (!bytes || !memory_read(&jvm->memory, array + header_size, bytes, size))
        return NULL;
    return is_chars || bytes_are_utf16 ? text_from_utf16(arena, bytes, size)
                                       : text_from_latin1(arena, bytes, size);
}

struct range heap_range_at(struct jvm *jvm, uint64_t address) {
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    if (uses_zgc(jvm) && jvm->layout.zgc.granules.size)
        return zgc_granule_at(jvm, address);
    uint64_t region = jvm_pointer(jvm, 0, field->heap) + field->heap_reserved.place;
    uint64_t begin = jvm_pointer(jvm, region, field->region_start);
    struct range heap = {begin, begin + jvm_pointer(jvm, region, field->region_words) * WORD};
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
    return read;
}
