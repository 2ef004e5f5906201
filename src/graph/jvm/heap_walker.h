/*
 * Steps through the extents of a heap map, with large reads that pass the page cache by.
 *
 * Each thread needs a walker of its own. A walker uses the JVM only to learn of a class that it
 * has not met, and does so under the walk's lock.
 */
#pragma once

#include "graph/jvm/heap_walk.h"

#define WINDOW_BYTES (128 * KIB)
#define BITMAP_WINDOW_BYTES (4 * KIB)
#define RECENT_CLASS_BITS 12

struct heap_walker {
    struct heap_walk *walk;
    const struct extent *extent; /* set it to the one to read */
    uint64_t effort; /* its work so far, in units of about 10 ns: the time to step over an object */

    /* Private */
    const struct layout *layout;
    struct span window, bitmap_window, direct;
    struct heap_cache *cache;
    const struct mark_block *last_marks;
    struct recent_class {
        uint64_t code;
        const struct heap_class *class;
        uint64_t size; /* of every instance; 0 if they differ, or are not to be listed */
        struct recent_class *next; /* which followed it when the heap was last stepped through */
    } recent[1 << RECENT_CLASS_BITS];
    uint8_t bytes[WINDOW_BYTES], bitmap_bytes[BITMAP_WINDOW_BYTES];
};

/* NULL without memory. */
struct heap_walker *heap_walker_create(struct heap_walk *walk);
void heap_walker_destroy(struct heap_walker *walker);

/* After the last two, nothing says where the next block begins. */
enum block_kind { BLOCK_OBJECT, BLOCK_FREE, BLOCK_DEAD, BLOCK_UNREADABLE, BLOCK_NO_HEADER };

struct heap_block {
    enum block_kind kind;
    uint64_t end;                   /* where the next begins, or the extent ends */
    uint64_t size;                  /* of an object, which may be followed by unused bytes */
    const struct heap_class *class; /* of an object or filler */
};

/* Reads the block that begins at `address`, in an extent that holds objects. */
struct heap_block heap_block_at(struct heap_walker *walker, uint64_t address);

/*
 * The objects from `*address` on that one read gives, up to `capacity`. It moves `*address` past
 * them and past free or dead space. If it does not move, heap_block_at says why.
 *
 * An object's `bytes` are all of it, until the walker is next used. One that is too large for that
 * has none, and comes alone.
 */
size_t heap_objects_at(struct heap_walker *walker, uint64_t *address, struct graph_object *objects,
                       size_t capacity);

/*
 * For an address that a reference gives, and so with small reads. It finds the extent itself. False
 * if no object can begin there. It may leave out the `bytes` of one that holds no references.
 */
bool heap_object_at(struct heap_walker *walker, uint64_t address, struct graph_object *object);

/* Up to WINDOW_BYTES of the extent, valid until the walker is next used. Or NULL. */
const uint8_t *heap_bytes(struct heap_walker *walker, uint64_t address, size_t size);

/*
 * Any number of bytes where they lie, in a copy, a snapshot or a core, and valid for the whole
 * walk. NULL if they would have to be read.
 */
const uint8_t *heap_direct_bytes(struct heap_walker *walker, uint64_t address, size_t size);
