/* The size of a Java object, from its first bytes. */
#pragma once

#include "hotspot/view.h"

/* With this many, any object's size can be told. */
#define OBJECT_HEAD_BYTES 256

/* An instance takes `fixed` bytes, and `1 << unit_shift` for each unit that it says it has. */
struct class_shape {
    uint64_t klass;
    uint32_t fixed;
    uint8_t count_offset; /* of a 32-bit number of units; 0 if there is none */
    uint8_t unit_shift;
    uint8_t bits_per_unit;    /* of a stack chunk's bitmap (instanceStackChunkKlass.inline.hpp) */
    bool holds_no_references; /* it is an array of primitives */
    bool is_filler;           /* before JDK 19, fillers are ordinary objects and arrays of ints */
};

/* False unless `klass` is a class that can have instances. */
bool class_shape_read(struct view *view, uint64_t klass, struct class_shape *shape);

/* Before alignment. */
static inline uint64_t shape_size(const struct class_shape *shape, uint32_t units) {
    return shape->fixed + ((uint64_t)units << shape->unit_shift) +
           align_up((uint64_t)units * shape->bits_per_unit, 64) / 8;
}

/* In bytes, with its padding. 0 if it cannot be told. */
uint64_t object_size(struct view *view, uint64_t object);
