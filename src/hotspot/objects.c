#include "hotspot/objects.h"

#include "hotspot/zgc.h"

uint64_t object_now(struct jvm *jvm, uint64_t reference) {
    if (uses_zgc(jvm))
        return zgc_resolve(jvm, reference);
    if (jvm->layout.collector != COLLECTOR_SHENANDOAH)
        return reference;
    return copy_in_mark(memory_pointer(&jvm->memory, reference)) ?: reference;
}

uint64_t object_in_handle(struct jvm *jvm, uint64_t handle) {
    return object_now(jvm, memory_pointer(&jvm->memory, handle));
}

uint64_t object_of_root(struct jvm *jvm, uint64_t value, struct vm_field field) {
    return field.is_handle ? object_in_handle(jvm, value) : object_now(jvm, value);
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

uint64_t widen_reference(struct jvm *jvm, uint32_t narrow) {
    return decompress(jvm, narrow, jvm->layout.field.oop_base, jvm->layout.field.oop_shift);
}

uint64_t object_in_slot(struct jvm *jvm, uint64_t address) {
    return object_now(jvm, jvm->layout.compressed_oops
                               ? widen_reference(jvm, read_u32(jvm, address))
                               : memory_pointer(&jvm->memory, address));
}

uint64_t object_in_field(struct jvm *jvm, uint64_t object, struct java_field field) {
    return object && field.offset ? object_in_slot(jvm, object + field.offset) : 0;
}

bool object_number(struct jvm *jvm, uint64_t object, struct java_field field, int64_t *value) {
    struct vm_field place = {
        .place = field.offset, .size = primitive_size(field.type), .is_signed = field.type != 'C'};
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

uint64_t object_at(struct jvm *jvm, uint64_t object, const char *field) {
    return object ? object_in_field(jvm, object,
                                    class_field_inherited(jvm, object_class(jvm, object), field))
                  : 0;
}

int64_t number_at(struct jvm *jvm, uint64_t object, const char *field) {
    int64_t value = 0;
    if (object)
        object_number(jvm, object, class_field_inherited(jvm, object_class(jvm, object), field),
                      &value);
    return value;
}

uint64_t class_mirror(struct jvm *jvm, uint64_t klass) {
    return object_in_root(jvm, klass, jvm->layout.field.class_mirror);
}

uint64_t class_of_mirror(struct jvm *jvm, uint64_t mirror) {
    uint64_t offset = jvm_pointer(jvm, 0, jvm->layout.field.mirror_class_offset);
    return mirror ? memory_pointer(&jvm->memory, mirror + offset) : 0;
}

struct java_object describe_object(struct jvm *jvm, uint64_t object, uint64_t klass) {
    if (!is_class(jvm, klass))
        return (struct java_object){0};
    const char *type = class_java_name(jvm, klass);
    const char *mirrored = klass == jvm_pointer(jvm, 0, jvm->layout.field.mirror_class)
                               ? class_java_name(jvm, class_of_mirror(jvm, object))
                               : NULL;
    return (struct java_object){
        .address = object,
        .type = mirrored ? arena_printf(&jvm->arena, "%s for %s", type, mirrored) : type};
}

uint64_t array_length(struct jvm *jvm, uint64_t array) {
    return array ? read_u32(jvm, array + array_length_offset(jvm)) : 0;
}

uint64_t array_header_size(struct jvm *jvm, uint64_t klass) {
    return (uint32_t)class_layout_helper(jvm, klass) >> 16 & 0xff;
}

uint64_t array_element(struct jvm *jvm, uint64_t array, uint64_t index) {
    uint32_t first = (uint32_t)array_header_size(jvm, object_class(jvm, array));
    uint64_t distance = index * (jvm->layout.compressed_oops ? sizeof(uint32_t) : WORD);
    return object_in_field(jvm, array + distance, (struct java_field){first, 'L'});
}
