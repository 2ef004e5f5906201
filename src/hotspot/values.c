#include "hotspot/values.h"

static bool is_reference(char type) {
    return type == 'L' || type == '[';
}

unsigned value_size(const struct jvm *jvm, char type) {
    return !is_reference(type) ? primitive_size(type) : jvm->layout.compressed_oops ? 4 : 8;
}

struct java_value primitive_value(char type, uint64_t bits) {
    unsigned width = 8 * primitive_size(type);
    return (struct java_value){.type = type,
                               .bits = strchr("BSI", type) ? (uint64_t)sign_extend(bits, width)
                                                           : bits << (64 - width) >> (64 - width)};
}

struct java_value reference_value(struct jvm *jvm, uint64_t object) {
    struct java_value value = {.type = 'L', .bits = object};
    uint64_t klass = object ? object_class(jvm, object) : 0;
    if (!klass || !is_class(jvm, klass))
        return value;
    value.class_name = class_name(jvm, klass);
    if (class_is_array(jvm, klass))
        value.length = (uint32_t)array_length(jvm, object);
    else if (klass == jvm_pointer(jvm, 0, jvm->layout.field.mirror_class))
        value.text = class_java_name(jvm, class_of_mirror(jvm, object));
    else if ((value.text = string_text(jvm, object)))
        value.is_cut = string_is_cut(jvm, object);
    return value;
}

struct java_value followed_value(struct jvm *jvm, uint64_t bits, uint64_t object) {
    return object || is_null_reference(jvm, bits) ? reference_value(jvm, object)
                                                  : (struct java_value){.type = 'L', .bits = bits};
}

bool value_in_heap(struct jvm *jvm, uint64_t address, char type, struct java_value *value) {
    uint64_t bits = 0;
    if (!memory_read(&jvm->memory, address, &bits, value_size(jvm, type)))
        return false;
    if (!is_reference(type)) {
        *value = primitive_value(type, bits);
        return true;
    }
    *value = followed_value(jvm, bits, object_in_slot(jvm, address));
    return true;
}
