/* What the walkers of one heap share: its map, its classes and the coding of its references. */
#pragma once

#include <pthread.h>

#include "graph/graph.h"
#include "graph/mark_set.h"
#include "hotspot/gc/heap_map.h"
#include "hotspot/objects/object_size.h"

#define RECENT_ROUTES 65536

/* Bits that pass the first test are an address after a shift and a sum. */
struct reference_coding {
    unsigned size, shift;
    uint64_t test_mask, test_bits;
    uint64_t base;
    unsigned null_shift; /* the bits below it may be set in a null */
};

struct heap_class {
    struct graph_class base; /* with the id 0 if a header's code is that of no class */
    struct class_shape shape;
    bool is_unloaded;
    const struct edge_map *_Atomic edges; /* once they have been asked for */
};

static inline const struct heap_class *heap_class_of(const struct graph_object *object) {
    return (const struct heap_class *)object->class;
}

struct heap_walk {
    struct view *view;
    struct heap_map map;
    uint64_t alignment, class_base, mirror_class_offset;
    unsigned class_shift;
    pthread_mutex_t lock;
    struct address_map loaders; /* the live ones, as far as `next_loader` */
    uint64_t next_loader, permanent_loader;
    const struct address_map *loaded_classes; /* optional: some that need no such test */
    struct address_map classes;               /* by the code that headers have */
    uint32_t class_count, code_count;
    struct reference_coding coding;
    struct address_map field_names; /* by class and offset */
    struct address_map routes;      /* of ZGC's stale pointers, by granule and colour */
    const struct stale_route *_Atomic *recent_routes; /* to be read without the lock */
    struct inspection *inspection;                    /* needed only for roots and edges */
    const struct mark_set *only; /* optional: all else is dead, in every kind of extent */
};

/* End it even if this fails. */
bool heap_walk_begin(struct heap_walk *walk, struct view *view, struct error *error);
void heap_walk_end(struct heap_walk *walk);

/* Adds a code that `classes` lacks, with the lock held. NULL if there is no room for it. */
const struct heap_class *heap_walk_add_class(struct heap_walk *walk, uint64_t code);
