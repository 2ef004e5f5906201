#include "hotspot/objects/values.h"

static bool is_reference(char type) {
    return type == 'L' || type == '[';
}

unsigned value_size(const struct view *view, char type) {
    return !is_reference(type) ? primitive_size(type) : view->layout->compressed_oops ? 4 : 8;
}

struct java_value primitive_value(char type, uint64_t bits) {
    unsigned width = 8 * primitive_size(type);
    return (struct java_value){.type = type,
                               .bits = strchr("BSI", type) ? (uint64_t)sign_extend(bits, width)
                                                           : bits << (64 - width) >> (64 - width)};
}

struct java_value reference_value(struct view *view, uint64_t object) {
    struct java_value value = {.type = 'L', .bits = object};
    uint64_t klass = object ? object_class(view, object) : 0;
    if (!klass || !is_class(view, klass))
        return value;
    value.class_name = class_name(view, klass);
    if (class_is_array(view, klass))
        value.length = (uint32_t)array_length(view, object);
    else if (klass == view_pointer(view, 0, view->layout->field.mirror_class))
        value.text = class_java_name(view, class_of_mirror(view, object));
    else if ((value.text = string_text(view, object)))
        value.is_cut = string_is_cut(view, object);
    return value;
}

struct java_value followed_value(struct view *view, uint64_t bits, uint64_t object) {
    return object || is_null_reference(view, bits) ? reference_value(view, object)
                                                   : (struct java_value){.type = 'L', .bits = bits};
}

bool value_in_heap(struct view *view, uint64_t address, char type, struct java_value *value) {
    uint64_t bits = 0;
    if (!memory_read(&view->memory, address, &bits, value_size(view, type)))
        return false;
    if (!is_reference(type)) {
        *value = primitive_value(type, bits);
        return true;
    }
    *value = followed_value(view, bits, object_in_slot(view, address));
    return true;
}
