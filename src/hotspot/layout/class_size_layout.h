/* What follows a class's record, and what else it takes memory for. */
#pragma once

#include "hotspot/layout/layout_part.h"

// clang-format off
#define CLASS_TAIL_FIELDS(X) \
    X(header, REQUIRED, "InstanceKlass") \
    X(vtable_words, REQUIRED, "Klass::_vtable_len", "InstanceKlass::_vtable_len") \
    X(itable_words, REQUIRED, "InstanceKlass::_itable_len") \
    X(oop_map_words, REQUIRED, "InstanceKlass::_nonstatic_oop_map_size") \
    X(static_count_offset, REQUIRED, "java_lang_Class::_static_oop_field_count_offset") \
    X(secondary_supers, REQUIRED, "Klass::_secondary_supers") \
    X(method_header, REQUIRED, "Method")
// clang-format on

LAYOUT_PART(class_tail_layout, CLASS_TAIL_FIELDS)

/* Its oop maps, each a 32-bit offset and count, follow the itable (instanceKlass.inline.hpp). */
static inline struct range class_oop_maps(const struct layout *layout, struct memory *memory,
                                          uint64_t klass) {
    const struct class_tail_layout *tail = class_tail_layout_of(layout);
    uint64_t begin = klass + align_up(tail->header.place, WORD) +
                     (vm_field_or_zero(memory, klass, tail->vtable_words) +
                      vm_field_or_zero(memory, klass, tail->itable_words)) *
                         WORD;
    return (struct range){begin,
                          begin + vm_field_or_zero(memory, klass, tail->oop_map_words) * WORD};
}
