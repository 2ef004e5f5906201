/* Where a 64-bit value is stored. */
#pragma once

#include "analysis/addresses/location_details.h"
#include "hotspot/code/blob_cursor.h"

#define MAX_HITS 1000000

struct hit {
    uint64_t address;
    const struct thread_stack *thread; /* in a stack, with its frames */
    struct stack_place place;          /* in that */
    const struct location *location;   /* in a blob */
};

struct search {
    uint64_t value;
    ARRAY_OF(struct hit) hits; /* free its items */
    uint64_t unreadable;       /* the first address that could not be searched, or 0 */
};

/* The used part of every thread's stack. The JVM must stand still. Hits are kept on failure. */
bool search_stacks(struct inspection *inspection, struct search *search, struct error *error);

/*
 * Replaces the hits with those of the next blob that has any, or with none at the end. It forgets
 * the JVM's earlier state, so the inspection must be one that only reads.
 */
bool search_next_blob(struct inspection *inspection, struct blob_cursor *cursor,
                      struct search *search, struct error *error);
