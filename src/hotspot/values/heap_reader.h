/* Follows the fields of the JDK's objects, and remembers whether any read has failed. */
#pragma once

#include "hotspot/objects/objects.h"

/* Once it has failed or is spent, every read gives 0, which ends any loop over a damaged heap. */
struct heap_reader {
    struct view *view;
    uint64_t steps_left;
    bool has_failed;
};

static inline bool reader_is_sound(const struct heap_reader *reader) {
    return !reader->has_failed && reader->steps_left;
}

/* `field` must be a constant. These give 0 for a null `object`. */
bool has_field(struct heap_reader *reader, uint64_t object, const char *field);
uint64_t follow_field(struct heap_reader *reader, uint64_t object, const char *field);

static inline int64_t read_integer(struct heap_reader *reader, uint64_t object, const char *field) {
    return (int64_t)follow_field(reader, object, field);
}

/* A static reference that the class declares, or 0 if it has no such field. */
uint64_t follow_static(struct heap_reader *reader, uint64_t klass, const char *field);

struct heap_array {
    uint64_t first, length; /* the address of its elements, and their number */
    char type;
    unsigned stride;
};

/* A null is an empty one. */
struct heap_array open_array(struct heap_reader *reader, uint64_t array);

/* A reference, or a primitive's bits. An index that is out of bounds fails the reader. */
uint64_t follow_element(struct heap_reader *reader, struct heap_array array, uint64_t index);

/* Of a LongAdder. */
int64_t adder_sum(struct heap_reader *reader, uint64_t adder);
