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
    ARRAY_OF(struct histogram_row) rows; /* the largest first */
};

bool histogram_of_heap(struct object_graph *graph, struct histogram *histogram,
                       struct error *error);

/* Of the objects that wait for the finalizer thread. `pending` is the queue's own count. */
bool histogram_of_finalizers(struct inspection *inspection, struct histogram *histogram,
                             int64_t *pending, struct error *error);
