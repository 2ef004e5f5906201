/* The object graph of a JVM, which must stand still for as long as the graph is used. */
#pragma once

#include "graph/jvm/heap_walker.h"
#include "session/inspection.h"

/* Called now and then, on the thread that began the graph. */
typedef void progress_display(const char *phase, uint64_t done, uint64_t total);

struct jvm_graph {
    struct object_graph base;
    struct heap_walk walk;
    progress_display *progress;
    struct mark_set *reachable; /* of a heap with holes, once its objects have been visited */
    struct heap_walker *walkers[GRAPH_WORKERS]; /* the first also follows references */
};

/* End it even if this fails. Its coverage outlasts that. */
bool jvm_graph_begin(struct jvm_graph *graph, struct inspection *inspection,
                     progress_display *progress, struct error *error);
void jvm_graph_end(struct jvm_graph *graph);

/* If not, a slightly later moment may give a better result. */
bool jvm_graph_is_walkable(struct jvm_graph *graph);

/* The rest is for an object_visitor that looks into objects. It needs the walk's lock for more. */
void jvm_graph_skip(struct jvm_graph *graph, uint64_t bytes, const char *reason);

/* Up to WINDOW_BYTES of the object. What cannot be read is NULL, and counts as skipped. */
const uint8_t *object_bytes(struct jvm_graph *graph, unsigned worker,
                            const struct graph_object *object, uint64_t offset, size_t size);
