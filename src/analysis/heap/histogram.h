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
    size_t top;                          /* how many to show, or 0; the totals are of all */
    uint64_t elapsed_us;
    int64_t pending; /* the finalizer queue's own count */
};

static inline bool histogram_shows(const struct histogram *histogram, size_t index) {
    return !histogram->top || index < histogram->top;
}

bool histogram_of_heap(struct object_graph *graph, struct histogram *histogram,
                       struct error *error);

/* It needs no stop, and takes longer to find than the queue takes to read. */
uint64_t finalizer_class(struct jvm *jvm);

/* Of the objects that wait for the finalizer thread. */
bool histogram_of_finalizers(struct inspection *inspection, uint64_t finalizer,
                             struct histogram *histogram, struct error *error);
