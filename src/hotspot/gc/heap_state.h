/* Where the Java heap lies, and whether it is being collected. */
#pragma once

#include "hotspot/view.h"

static inline bool uses_zgc(const struct view *view) {
    return view->layout->collector == COLLECTOR_Z ||
           view->layout->collector == COLLECTOR_GENERATIONAL_Z;
}

/* The addresses that are set aside for it, unless the collector is ZGC. */
struct range heap_reserved(struct view *view);

/* The part of the Java heap that holds `address`; empty if it is outside. */
struct range heap_range_at(struct view *view, uint64_t address);

static inline bool is_in_heap(struct view *view, uint64_t address) {
    return range_size(heap_range_at(view, address)) != 0;
}

/* Whether object_now can be tried on a word. Under ZGC a reference need not be an address. */
static inline bool may_be_reference(struct view *view, uint64_t word) {
    return uses_zgc(view) || is_in_heap(view, word);
}

/* If not, there is no telling whether a class was unloaded since some earlier time. */
bool heap_counts_collections(const struct view *view);

struct heap_activity {
    uint64_t collections; /* changes when one begins, and when ZGC begins to move objects */
    bool collecting;      /* in a pause of the collector's own, when any object may be half moved */
};

/* Read past the cache. False if it cannot be told. */
bool heap_activity_now(struct view *view, struct heap_activity *activity);
