#include "hotspot/values/heap_reader.h"

#include "hotspot/objects/object_fields.h"
#include "hotspot/objects/values.h"

static bool take_step(struct heap_reader *reader) {
    return reader_is_sound(reader) && --reader->steps_left;
}

static uint64_t checked(struct heap_reader *reader, struct word word) {
    reader->has_failed |= !is_read(word);
    return is_read(word) ? word.value : 0;
}

bool has_field(struct heap_reader *reader, uint64_t object, const char *field) {
    struct view *view = reader->view;
    return object && class_field_inherited(view, object_class(view, object), field).offset;
}

uint64_t follow_field(struct heap_reader *reader, uint64_t object, const char *field) {
    return object && take_step(reader)
               ? checked(reader, object_get(reader->view, word_of(object), field))
               : 0;
}

uint64_t follow_static(struct heap_reader *reader, uint64_t klass, const char *field) {
    struct view *view = reader->view;
    struct java_field found = class_field_inherited(view, klass, field);
    return found.offset ? checked(reader, object_field(view, class_mirror(view, klass), found)) : 0;
}

struct heap_array open_array(struct heap_reader *reader, uint64_t array) {
    struct view *view = reader->view;
    uint64_t klass = array ? object_class(view, array) : 0;
    char type = (char)(array ? element_type(view, klass) : 0);
    reader->has_failed |= array && !type;
    if (!type)
        return (struct heap_array){0};
    return (struct heap_array){array + array_header_size(view, klass), array_length(view, array),
                               (char)(type == '[' ? 'L' : type), value_size(view, type)};
}

uint64_t follow_element(struct heap_reader *reader, struct heap_array array, uint64_t index) {
    if (!take_step(reader))
        return 0;
    uint64_t address = array.first + index * array.stride, bits = 0;
    if (index < array.length && array.type == 'L')
        return checked(reader, reference_read(reader->view, address));
    reader->has_failed |=
        index >= array.length || !memory_read(&reader->view->memory, address, &bits, array.stride);
    return bits;
}

int64_t adder_sum(struct heap_reader *reader, uint64_t adder) {
    uint64_t sum = follow_field(reader, adder, "base");
    struct heap_array cells = open_array(reader, follow_field(reader, adder, "cells"));
    for (uint64_t i = 0; i < cells.length && reader_is_sound(reader); i++)
        sum += follow_field(reader, follow_element(reader, cells, i), "value");
    return (int64_t)sum;
}
