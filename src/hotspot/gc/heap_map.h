/*
 * Where the objects are, as extents that can each be walked on its own. It holds only while the
 * JVM stands still outside a collection. Threads may share it.
 *
 * Shenandoah and ZGC keep nothing that makes every page walkable. Under Shenandoah a walk can meet
 * a dead object whose class is gone, and most of ZGC's extents are EXTENT_WITH_HOLES.
 */
#pragma once

#include "hotspot/view.h"

enum extent_kind {
    EXTENT_OBJECTS,     /* one after another, from its beginning to its end */
    EXTENT_MARKED,      /* only those that the bitmap marks: the dead may have lost their class */
    EXTENT_FREE_LISTS,  /* with CMS's free chunks among them */
    EXTENT_WITH_HOLES,  /* it begins with one, but may have holes that hold stale bytes */
    EXTENT_MOVING,      /* they are being copied elsewhere */
    EXTENT_UNUSED_TLAB, /* none */
};

struct extent {
    struct range range;
    enum extent_kind kind;
    uint32_t alignment; /* of its objects, where that is more than usual */
    bool is_growing;    /* a thread may not yet have written the header of its last object */
    bool has_offsets;   /* the map's block offset table covers it */
};

/* A bit for each `1 << shift` bytes from `begin`. */
struct mark_bitmap {
    uint64_t bits, begin;
    unsigned shift;
};

/* The byte for an address is at `base + address / card_size`. */
struct offset_table {
    uint64_t base, card_size;
};

struct heap_map {
    ARRAY_OF(struct extent) extents; /* ascending; the rest of the heap is free */
    struct mark_bitmap marks;
    struct offset_table offsets;
    /* The older ZGC shows its heap at several addresses. The extents are in this view. */
    uint64_t zgc_view, view_mask;
    bool is_compacting; /* ZGC is, in some page: one object there may be half overwritten */
};

/* Clear it even if this fails. */
bool heap_map_read(struct view *view, struct heap_map *map, struct error *error);
void heap_map_clear(struct heap_map *map);

/* The address by which the map knows an object. 0 stays 0. */
static inline uint64_t heap_map_address(const struct heap_map *map, uint64_t address) {
    return address ? (address & ~map->view_mask) | map->zgc_view : 0;
}

bool heap_map_has(const struct heap_map *map, enum extent_kind kind);

/* NULL in free space. */
const struct extent *extent_at(const struct heap_map *map, uint64_t address);

/* The nearest known start of an object, up to an address that is in the extent. */
uint64_t boundary_before(struct view *view, const struct heap_map *map, const struct extent *extent,
                         uint64_t address);
