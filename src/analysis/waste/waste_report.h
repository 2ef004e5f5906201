/* Memory that could be saved without losing any data. */
#pragma once

#include "base/arena.h"
#include "base/util.h"

/* A table leaves NULL what it does not go by. */
struct waste_row {
    uint64_t count, bytes; /* a value's copies are those beyond the first */
    const char *text, *class_name, *owner;
    const char *state; /* "empty" or "sparse" */
    bool is_cut, is_estimate;
};

/* The most bytes first. */
typedef ARENA_LIST(struct waste_row) waste_rows;

struct waste_report {
    struct waste_row duplicates, empty, sparse;
    waste_rows values, string_owners, classes, collection_owners;
};
