/* What each class loader holds. */
#pragma once

#include "graph/jvm/jvm_graph.h"

struct loader_stat {
    uint64_t object; /* 0 for the boot loader */
    uint64_t parent, klass;
    const char *class_name;
    uint64_t classes, bytes; /* without arrays; of their records, constant pools and methods */
    enum strength strength;  /* STRENGTH_NONE unless it is alive */
};

typedef ARRAY_OF(struct loader_stat) loader_stat_list;

/* Of all loaders whose class has one name. */
struct loader_class_sum {
    const char *class_name; /* NULL for the boot loader */
    uint64_t loaders, alive, classes, bytes;
};

struct loader_stats {
    struct heap_coverage coverage;
    loader_stat_list rows; /* the boot loader first, and then by address. Free `items` when done */
    ARRAY_OF(struct loader_class_sum) sums; /* the most bytes first; likewise */
};

bool read_loader_stats(struct jvm_graph *graph, struct loader_stats *stats, struct error *error);

/* Fills `sums`, and reorders `rows`. */
bool sum_loader_stats(struct loader_stats *stats, struct error *error);

/* Of its record, its pool and its methods. Not for an array class. */
uint64_t class_metadata_bytes(struct view *view, uint64_t klass);
