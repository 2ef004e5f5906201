/* The class and the size that an object's first bytes give, for the loops that meet every object.
 */
#pragma once

#include "graph/jvm/heap_walker.h"

static inline uint64_t load(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

/* NULL if it is the code of none. It takes the walk's lock. */
const struct heap_class *class_of_code(struct heap_walker *walker, uint64_t code);

static inline const struct heap_class *class_in(struct heap_walker *walker, const uint8_t *head) {
    const struct layout *layout = walker->layout;
    uint64_t code = layout->compact_headers      ? load(head, WORD) >> layout->compact_class_shift
                    : layout->compressed_classes ? load(head + WORD, sizeof(uint32_t))
                                                 : load(head + WORD, WORD);
    struct recent_class *recent =
        &walker->recent[code * 0x9e3779b97f4a7c15 >> (64 - RECENT_CLASS_BITS)];
    if (recent->code != code)
        *recent = (struct recent_class){code, class_of_code(walker, code)};
    return recent->class;
}

/* 0 unless `head` is that of an object that fits in `room`. */
__attribute__((always_inline)) static inline uint64_t
size_by_head(struct heap_walker *walker, const uint8_t *head, uint64_t room,
             const struct heap_class **class) {
    if (!(*class = class_in(walker, head)) ||
        (*class)->shape.count_offset + sizeof(uint32_t) > room)
        return 0;
    const struct class_shape *shape = &(*class)->shape;
    uint64_t units = shape->count_offset ? load(head + shape->count_offset, sizeof(uint32_t)) : 0;
    uint64_t size =
        align_up(shape->count_offset ? shape_size(shape, (uint32_t)units) : shape->fixed,
                 walker->walk->alignment);
    return size <= room && units <= INT32_MAX ? size : 0;
}
