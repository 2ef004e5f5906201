/* What the walkers of one heap share: its map, its classes and the coding of its references. */
#pragma once

#include <pthread.h>

#include "graph/mark_set.h"
#include "hotspot/gc/heap_map.h"
#include "hotspot/objects/object_size.h"

/* Bits that pass the first test are an address after a shift and a sum. */
struct reference_coding {
    unsigned size, shift;
    uint64_t test_mask, test_bits;
    uint64_t base;
    unsigned null_shift; /* the bits below it may be set in a null */
};

struct heap_walk {
    struct view *view;
    struct heap_map map;
    uint64_t alignment, class_base, mirror_class_offset;
    unsigned class_shift;
    pthread_mutex_t lock;
    struct address_map loaders; /* the live ones, as far as `next_loader` */
    uint64_t next_loader, permanent_loader;
    const struct address_map *loaded_classes; /* optional: some that need no such test */
    struct address_map shapes; /* by the code that headers have; with no klass if it is none */
    uint32_t shape_count, code_count;
    struct reference_coding coding;
    _Atomic uint64_t settled_granules[4096]; /* some that ZGC has moved nothing out of */
    _Atomic uint64_t unresolved;             /* references that were read as null, but are not */
    struct inspection *inspection;           /* optional: for the references in stack chunks */
    const struct mark_set *only; /* optional: all else is dead, in every kind of extent */
};

/* End it even if this fails. */
bool heap_walk_begin(struct heap_walk *walk, struct view *view, struct error *error);
void heap_walk_end(struct heap_walk *walk);

/* Adds a code that `shapes` lacks, with the lock held. NULL if there is no room for it. */
const struct class_shape *heap_walk_learn_shape(struct heap_walk *walk, uint64_t code);
