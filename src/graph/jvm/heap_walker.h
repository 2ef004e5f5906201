/*
 * Steps through the extents of a heap map, with large reads that pass the page cache by.
 *
 * Each thread needs a walker of its own. A walker uses the JVM only to learn of a class that it
 * has not met, and does so under the walk's lock.
 */
#pragma once

#include "graph/jvm/heap_walk.h"

#define WINDOW_BYTES (128 * KIB)

/* After the last two, nothing says where the next block begins. */
enum block_kind { BLOCK_OBJECT, BLOCK_FREE, BLOCK_DEAD, BLOCK_UNREADABLE, BLOCK_NO_HEADER };

struct heap_block {
    enum block_kind kind;
    uint64_t end;                    /* where the next begins, or the extent ends */
    uint64_t size;                   /* of an object, which may be followed by unused bytes */
    const struct class_shape *shape; /* of an object or filler. It lasts as long as the walk */
};

/* NULL without memory. */
struct heap_walker *heap_walker_create(struct heap_walk *walk);
void heap_walker_destroy(struct heap_walker *walker);

/* Its work so far, in units of about 10 ns: the time to step over one object. */
uint64_t heap_walker_effort(const struct heap_walker *walker);

/* Reads the block that begins at `address`, in an extent that holds objects. */
struct heap_block heap_block_at(struct heap_walker *walker, const struct extent *extent,
                                uint64_t address);

struct heap_object {
    uint64_t address, size;
    const struct class_shape *shape;
    const uint8_t *bytes; /* all of it, until the walker is next used; NULL if it is too large */
};

/*
 * The objects from `*address` on that one read gives, up to `capacity`. It moves `*address` past
 * them and past free or dead space. If it does not move, heap_block_at says why.
 */
size_t heap_objects_at(struct heap_walker *walker, const struct extent *extent, uint64_t *address,
                       struct heap_object *objects, size_t capacity);

/*
 * For an address that a reference gives, and so with small reads. Returns its extent, or NULL if
 * no object can begin there. It may leave out the `bytes` of one that holds no references.
 */
const struct extent *heap_object_at(struct heap_walker *walker, uint64_t address,
                                    struct heap_object *object);

/* Up to WINDOW_BYTES of the extent, valid until the next call of either function. Or NULL. */
const uint8_t *heap_bytes(struct heap_walker *walker, const struct extent *extent, uint64_t address,
                          size_t size);
