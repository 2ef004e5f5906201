#include "hotspot/objects/objects.h"

#include "hotspot/classes/type_names.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/layout/structure_layout.h"
#include "hotspot/objects/array_classes.h"

uint64_t object_now(struct view *view, uint64_t reference) {
    if (uses_zgc(view))
        return zgc_resolve(view, reference);
    if (view->layout->collector != COLLECTOR_SHENANDOAH)
        return reference;
    if (view->layout->quirks.has_brooks_pointers)
        return reference ? memory_pointer(&view->memory, reference - WORD) : 0;
    /* Shenandoah keeps the new address in the old mark word (shenandoahForwarding.inline.hpp). */
    return copy_in_mark(memory_pointer(&view->memory, reference)) ?: reference;
}

uint64_t object_with_class(struct view *view, uint64_t object) {
    if (!object || !view->is_collecting || !view->layout->compact_headers)
        return object;
    uint64_t copy = copy_in_mark(memory_pointer(&view->memory, object));
    return copy && is_class(view, object_class(view, copy)) ? copy : object;
}

uint64_t object_in_handle(struct view *view, uint64_t handle) {
    return object_now(view, memory_pointer(&view->memory, handle));
}

uint64_t object_of_root(struct view *view, uint64_t value, struct vm_field field) {
    return field.is_handle ? object_in_handle(view, value) : object_now(view, value);
}

uint64_t object_in_root(struct view *view, uint64_t structure, struct vm_field field) {
    return object_of_root(view, view_pointer(view, structure, field), field);
}

static uint64_t decompress(struct view *view, uint64_t narrow, struct vm_field base,
                           struct vm_field shift) {
    return narrow ? view_pointer(view, 0, base) + (narrow << (view_pointer(view, 0, shift) & 31))
                  : 0;
}

static uint32_t read_u32(struct view *view, uint64_t address) {
    uint32_t value;
    return memory_read(&view->memory, address, &value, sizeof value) ? value : 0;
}

uint64_t widen_reference(struct view *view, uint32_t narrow) {
    return decompress(view, narrow, view->layout->field.oop_base, view->layout->field.oop_shift);
}

struct word reference_read(struct view *view, uint64_t address) {
    bool is_narrow = view->layout->compressed_oops;
    uint64_t bits = 0;
    if (!memory_read(&view->memory, address, &bits, is_narrow ? sizeof(uint32_t) : WORD))
        return (struct word){0, READ_UNREADABLE};
    uint64_t object = object_now(view, is_narrow ? widen_reference(view, (uint32_t)bits) : bits);
    return (struct word){object,
                         object || is_null_reference(view, bits) ? READ_OK : READ_UNREADABLE};
}

static bool is_reference(struct java_field field) {
    return field.type == 'L' || field.type == '[';
}

struct word object_field(struct view *view, uint64_t object, struct java_field field) {
    if (!object || !field.offset)
        return (struct word){0, object ? READ_ABSENT : READ_THROUGH_NULL};
    struct vm_field place = {
        .place = field.offset, .size = primitive_size(field.type), .is_signed = field.type != 'C'};
    return is_reference(field) ? reference_read(view, object + field.offset)
                               : view_read(view, object, place);
}

uint64_t object_class(struct view *view, uint64_t object) {
    const struct layout *layout = view->layout;
    if (!layout->compressed_classes)
        return memory_pointer(&view->memory, object + WORD);
    uint64_t narrow = layout->compact_headers
                          ? memory_pointer(&view->memory, object) >> layout->compact_class_shift
                          : read_u32(view, object + WORD);
    return decompress(view, narrow, layout->field.klass_base, layout->field.klass_shift);
}

uint32_t object_hash(struct view *view, uint64_t object) {
    uint64_t mark = memory_pointer(&view->memory, object);
    uint64_t hash = mark >> (view->layout->constant.hash_shift & 63);
    return (mark & 7) == MARK_UNLOCKED ? (uint32_t)hash & (uint32_t)view->layout->constant.hash_mask
                                       : 0;
}

static struct java_field field_of(struct view *view, uint64_t object, const char *name) {
    return object ? class_field_inherited(view, object_class(view, object), name)
                  : (struct java_field){0};
}

struct word object_get(struct view *view, struct word object, const char *field) {
    if (!is_read(object))
        return object;
    struct word word = object_field(view, object.value, field_of(view, object.value, field));
    if (word.status == READ_ABSENT && !is_class(view, object_class(view, object.value)))
        word.status = READ_UNREADABLE;
    return word;
}

uint64_t object_at(struct view *view, uint64_t object, const char *field) {
    return object_in_field(view, object, field_of(view, object, field));
}

int64_t number_at(struct view *view, uint64_t object, const char *field) {
    struct java_field found = field_of(view, object, field);
    return is_reference(found) ? 0 : (int64_t)object_field(view, object, found).value;
}

uint64_t class_mirror(struct view *view, uint64_t klass) {
    return object_in_root(view, klass, view->layout->field.class_mirror);
}

uint64_t class_of_mirror(struct view *view, uint64_t mirror) {
    uint64_t offset = view_pointer(view, 0, view->layout->field.mirror_class_offset);
    return mirror ? class_refined(view, memory_pointer(&view->memory, mirror + offset)) : 0;
}

/* A primitive type has no Klass, but its mirror has that of its arrays. Only void has neither. */
static const char *mirrored_name(struct view *view, uint64_t mirror) {
    uint64_t klass = class_of_mirror(view, mirror), array = 0;
    if (klass)
        return class_java_name(view, klass);
    uint64_t offset = view_pointer(view, 0, structure_layout_of(view->layout)->mirror_array_offset);
    if (!mirror || !offset || !memory_read(&view->memory, mirror + offset, &array, sizeof array))
        return NULL;
    const char *descriptor = array ? class_name(view, array) : "[V";
    if (!descriptor || strlen(descriptor) != 2)
        return NULL;
    AUTO_WRITER struct writer name = {0};
    write_type(&name, descriptor + 1);
    return arena_string(view->arena, writer_string(&name));
}

struct java_object describe_object(struct view *view, uint64_t object, uint64_t klass) {
    if (!is_class(view, klass))
        return (struct java_object){0};
    const char *type = class_java_name(view, klass);
    const char *mirrored = klass == view_pointer(view, 0, view->layout->field.mirror_class)
                               ? mirrored_name(view, object)
                               : NULL;
    return (struct java_object){
        .address = object,
        .type = mirrored ? arena_printf(view->arena, "%s for %s", type, mirrored) : type};
}

uint64_t array_length(struct view *view, uint64_t array) {
    return array ? read_u32(view, array + array_length_offset(view)) : 0;
}

uint64_t array_header_size(struct view *view, uint64_t klass) {
    return (uint64_t)(class_layout_helper(view, klass) >>
                          (view->layout->constant.header_size_shift & 31) &
                      view->layout->constant.header_size_mask);
}

uint64_t array_element(struct view *view, uint64_t array, uint64_t index) {
    uint32_t first = (uint32_t)array_header_size(view, object_class(view, array));
    uint64_t distance = index * (view->layout->compressed_oops ? sizeof(uint32_t) : WORD);
    return object_in_field(view, array + distance, (struct java_field){first, 'L'});
}
