/* What each class loader holds. */
#pragma once

#include "graph/jvm/jvm_graph.h"

struct loader_row {
    uint64_t object; /* 0 for the boot loader */
    uint64_t parent, klass;
    const char *class_name;
    uint64_t classes, bytes; /* without arrays; of their records, constant pools and methods */
    enum strength strength;  /* STRENGTH_NONE unless it is alive */
};

/* The boot loader first, and then by address. Free `items` when done. */
typedef ARRAY_OF(struct loader_row) loader_rows;

bool read_loader_stats(struct jvm_graph *graph, loader_rows *rows, struct error *error);

/* Of its record, its pool and its methods. Not for an array class. */
uint64_t class_metadata_bytes(struct view *view, uint64_t klass);
