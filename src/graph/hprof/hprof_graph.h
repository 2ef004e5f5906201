/* The graph of the heap in an HPROF file. */
#pragma once

#include "base/input/stream.h"
#include "base/warnings.h"
#include "graph/graph.h"
#include "graph/object_layout.h"

struct hprof_request {
    const uint8_t *bytes; /* the whole file, which must outlast the graph */
    uint64_t size;
    const char *name; /* for messages */
    struct input_watch watch;
    uint64_t allowance; /* of memory for its index, in bytes; beyond that it uses a mapped file */
    struct warnings *warnings;
};

/* NULL on failure. A file that is cut short or damaged gives a warning and an imperfect coverage.
 */
struct object_graph *hprof_graph_open(const struct hprof_request *request, struct error *error);

/* Accepts NULL. */
void hprof_graph_close(struct object_graph *base);

/* What the sizes of its objects rest on. */
struct object_layout hprof_graph_layout(struct object_graph *graph);
