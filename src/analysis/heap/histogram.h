/* How many objects each class has. */
#pragma once

#include "graph/graph.h"
#include "session/inspection.h"

struct histogram_row {
    uint64_t klass, count, bytes;
    const char *name; /* "java/lang/String"; NULL if it cannot be read */
};

/* A zeroed struct is empty. Free `rows.items` when done. */
struct histogram {
    struct heap_coverage coverage;
    ARRAY_OF(struct histogram_row) rows; /* the largest first */
    uint64_t elapsed_us;
    int64_t pending; /* the finalizer queue's own count */
};

bool histogram_of_heap(struct object_graph *graph, struct histogram *histogram,
                       struct error *error);

/* Of the objects that wait for the finalizer thread. */
bool histogram_of_finalizers(struct inspection *inspection, struct histogram *histogram,
                             struct error *error);
