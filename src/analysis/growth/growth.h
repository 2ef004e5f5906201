/* What has grown in a heap since an earlier result of `heap`. */
#pragma once

#include "analysis/report/findings.h"
#include "base/error.h"

/* Of the JSON of `heap`. Raise it if a path's spelling or a key that is read back changes. */
#define HEAP_RESULT_VERSION 1
#define HEAP_RESULT_KIND "heap"

/* The objects of one class, or those at one stable path, under a name that other runs have too. */
struct heap_part {
    const char *name;
    uint64_t instances, retained;
    uint64_t shallow; /* of a class */

    /* Of a path */
    uint64_t objects;       /* that its instances retain */
    bool is_undivided;      /* the paths that go on from it were not measured */
    const char *class_name; /* of the largest instance */
    uint32_t node;          /* the same */
};

/* They are in the order of their names. */
struct heap_parts {
    ARENA_LIST(struct heap_part) list;
    uint64_t floor; /* what is missing retains no more than this */
};

struct heap_baseline {
    const char *source;
    uint64_t objects, bytes;
    bool is_complete;
    struct heap_parts classes, paths;
};

struct growth_row {
    struct heap_part now, before;
    bool is_bound;  /* the baseline lacks it, and `before` has the most that it can have taken */
    uint64_t bytes; /* retained for a path, and shallow for a class */
};

typedef ARENA_LIST(struct growth_row) growth_rows;

struct heap_growth {
    const struct heap_baseline *baseline; /* NULL without one */
    text_list caveats;                    /* whole sentences */
    growth_rows paths, classes;           /* the most bytes first */
};

/* NULL on failure. */
const struct heap_baseline *heap_baseline_read(const char *path, struct arena *arena,
                                               struct error *error);

/* Orders the parts, and adds up those of one name. */
void merge_parts(struct heap_parts *parts);

/* NULL if there is none. */
const struct heap_part *part_named(const struct heap_parts *parts, const char *name);

/* Without the numbers that the VM gives to the classes that it generates. */
const char *stable_class_name(struct arena *arena, const char *name);

struct retention;

/* Fills in the report's `paths`. */
bool list_stable_paths(struct retention *retention);

/* Fills in the report's `growth`, whose baseline is set, and adds to its findings. */
bool report_growth(struct retention *retention);
