/*
 * A copy of parts of a live process, which stands in for it once it runs again.
 *
 * It has large pieces, which are named to it, and single pages, which it keeps as they are read.
 * While it is frozen, the target behaves as if it were still stopped, until it is resumed.
 */
#pragma once

#include <pthread.h>

#include "base/address_map.h"
#include "target/snapshot/recording.h"

#define COPY_PAGE_BYTES (4 * KIB)

typedef ARRAY_OF(struct range) range_list;

/* A zeroed one can be cleared. It cannot be moved. */
struct memory_copy {
    struct target_operations operations; /* first, so that they lead to the rest */
    const struct target_operations *original;
    struct target *target;
    span_list pieces; /* ascending, and of whole pages */
    span_list pages;
    size_t most_pages;
    atomic_size_t misses; /* pages that it lacked since it was frozen, which were read too late */
    char *lasting_file;   /* optional: a mapped file whose pages are as good at any time */
    bool is_frozen, has_failed;

    /* Private */
    pthread_mutex_t lock;
    struct address_map by_address; /* indices in `pages`, from 1 */
    uint8_t *block;                /* for the pieces */
    size_t block_size;
    FILE *spill; /* which the block then maps */
    uint64_t pause_us;
};

void memory_copy_init(struct memory_copy *copy, struct target *target, uint64_t most_page_bytes);
void memory_copy_clear(struct memory_copy *copy);

/* Makes room for `most` bytes of pieces, and takes the page faults of the first `expected`. */
bool memory_copy_reserve(struct memory_copy *copy, size_t expected, size_t most);

/* The same in a scratch file. Returns about how long `expected` bytes will take, or 0. */
uint64_t memory_copy_reserve_file(struct memory_copy *copy, size_t expected);

/* Between these, the target is read through the copy, which keeps each page that it lacks. */
void memory_copy_attach(struct memory_copy *copy);
void memory_copy_detach(struct memory_copy *copy);

/* Or NULL. */
struct memory_copy *attached_copy_of(const struct target *target);

/* The attached copy's own bytes around an address, which it keeps as a read would. Or nothing. */
struct span copied_part_at(struct target *target, uint64_t address);

/* Has the next `take` include the page at that address. */
void memory_copy_want_page(struct memory_copy *copy, uint64_t address);

/* Sorts them, widens them to whole pages and joins them. Returns their size. */
uint64_t ranges_join(range_list *ranges);

/* Reads all its pages anew, and joined ranges as its pieces. False if it has no room. */
bool memory_copy_take(struct memory_copy *copy, range_list ranges, const atomic_int *cancel);

/* Lets the process run. The copy must be attached, and stays so until the target is resumed. */
void memory_copy_freeze(struct memory_copy *copy);

/* The copy that stands in for the target, or NULL. */
struct memory_copy *frozen_copy_of(const struct target *target);

/* Of sorted spans, the one that has that address among its `done` bytes, or NULL. */
const struct span *span_holding(const struct span *spans, size_t count, uint64_t address);

static inline bool maps_file(const struct mapping *mapping, const char *path) {
    return path && mapping->path && strcmp(mapping->path, path) == 0;
}
