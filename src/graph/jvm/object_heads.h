/* The class and the size that an object's first bytes give, for the loops that meet every object.
 */
#pragma once

#include "graph/jvm/heap_walker.h"

static inline uint64_t load(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

/* Its class is NULL if that is the code of none. It takes the walk's lock. */
struct recent_class class_of_code(struct heap_walker *walker, uint64_t code);

static inline uint64_t class_code_in(const struct layout *layout, const uint8_t *head) {
    return layout->compact_headers      ? load(head, WORD) >> layout->compact_class_shift
           : layout->compressed_classes ? load(head + WORD, sizeof(uint32_t))
                                        : load(head + WORD, WORD);
}

static inline struct recent_class *recent_class(struct heap_walker *walker, uint64_t code) {
    struct recent_class *recent =
        &walker->recent[code * 0x9e3779b97f4a7c15 >> (64 - RECENT_CLASS_BITS)];
    if (recent->code != code)
        *recent = class_of_code(walker, code);
    return recent;
}

static inline const struct heap_class *class_in(struct heap_walker *walker, const uint8_t *head) {
    return recent_class(walker, class_code_in(walker->layout, head))->class;
}

/* 0 unless `head` is that of such an object that fits in `room`. */
__attribute__((always_inline)) static inline uint64_t
size_in_class(struct heap_walker *walker, const uint8_t *head, uint64_t room,
              const struct heap_class *class) {
    if (!class || class->shape.count_offset + sizeof(uint32_t) > room)
        return 0;
    const struct class_shape *shape = &class->shape;
    uint64_t units = shape->count_offset ? load(head + shape->count_offset, sizeof(uint32_t)) : 0;
    uint64_t size =
        align_up(shape->count_offset ? shape_size(shape, (uint32_t)units) : shape->fixed,
                 walker->walk->alignment);
    return size <= room && units <= INT32_MAX ? size : 0;
}

__attribute__((always_inline)) static inline uint64_t
size_by_head(struct heap_walker *walker, const uint8_t *head, uint64_t room,
             const struct heap_class **class) {
    return size_in_class(walker, head, room, *class = class_in(walker, head));
}
