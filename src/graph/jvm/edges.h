/* The references within objects, read from a walker's copy of them. Any thread may call these. */
#pragma once

#include "graph/jvm/heap_walker.h"
#include "graph/jvm/reference_map.h"

/* 0 if it cannot be told where the object is. */
uint64_t resolve_moved_reference(struct heap_walk *walk, uint64_t bits);

/* The object that a field or an element refers to, or 0. */
static inline uint64_t reference_in(struct heap_walk *walk, const uint8_t *slot) {
    const struct reference_coding *coding = &walk->coding;
    uint32_t narrow;
    uint64_t bits;
    if (coding->size == sizeof narrow) {
        memcpy(&narrow, slot, sizeof narrow);
        bits = narrow;
    } else {
        memcpy(&bits, slot, sizeof bits);
    }
    if (!(bits >> coding->null_shift))
        return 0;
    if ((bits & coding->test_mask) != coding->test_bits)
        return resolve_moved_reference(walk, bits);
    return coding->size == sizeof narrow ? coding->base + (bits << coding->shift)
                                         : bits >> coding->shift;
}

/* False ends the visit. `offset` is 0 for what the VM holds on the object's behalf. */
typedef bool reference_visitor(void *context, uint64_t target, uint64_t offset);

/*
 * Every reference of the object that is not null. It may use the walker if the object has no
 * `bytes`, and hold the walk's lock while it calls `visitor`. False if some could not be read.
 */
bool visit_references(struct heap_walk *walk, struct heap_walker *walker,
                      const struct extent *extent, const struct heap_object *object,
                      reference_visitor *visitor, void *context);
