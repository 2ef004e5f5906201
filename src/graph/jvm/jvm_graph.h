/* Visits every object of the heap, on several threads. The JVM must stand still throughout. */
#pragma once

#include "graph/jvm/heap_walker.h"
#include "session/inspection.h"

/* How far the result can be trusted. */
struct heap_coverage {
    uint64_t total, skipped;   /* bytes in use, and those among them that could not be walked */
    const char *skip_reason;   /* of the first */
    bool is_traced;            /* only what is reachable was visited, as the heap has holes */
    bool is_collecting;        /* objects may have been met twice, or not at all */
    uint64_t lost_references;  /* of a trace: they led to no object */
    const char *missing_roots; /* of a trace; NULL if none are */
    size_t allocating_threads; /* in the VM: what each has just taken may hold stale objects */
};

static inline bool coverage_is_whole(const struct heap_coverage *coverage) {
    return !coverage->is_collecting && !coverage->skipped && !coverage->lost_references &&
           !coverage->missing_roots;
}

/* Called now and then, on the thread that began the scan. */
typedef void scan_progress(const char *phase, uint64_t done, uint64_t total);

struct jvm_graph {
    struct inspection *inspection;
    struct heap_walk walk;
    scan_progress *progress;
    struct mark_set *reachable; /* of a heap with holes, from its first run on */
    struct heap_coverage coverage;
};

/* End it even if this fails. */
bool jvm_graph_begin(struct jvm_graph *scan, struct inspection *inspection, scan_progress *progress,
                     struct error *error);
void jvm_graph_end(struct jvm_graph *scan);

/* The address by which the scan knows an object, of the several that ZGC may give it. */
static inline uint64_t scanned_address(const struct jvm_graph *scan, uint64_t object) {
    return object ? heap_map_address(&scan->walk.map, object) : 0;
}

/* If not, a slightly later moment may give a better result. */
bool jvm_graph_is_settled(struct jvm_graph *scan);

/* One thread's part in a scan. */
struct heap_worker {
    void *context, *state;  /* the visitor's; `state` is `state_size` bytes, zeroed at first */
    struct heap_walk *walk; /* hold its lock to use the JVM */
    struct heap_walker *walker;
    const struct extent *extent; /* of the objects */
    struct jvm_graph *scan;
    struct error *error;
};

void heap_worker_skip(const struct heap_worker *worker, uint64_t bytes, const char *reason);

/* As heap_bytes. What cannot be read counts as skipped. */
const uint8_t *heap_worker_bytes(const struct heap_worker *worker, uint64_t address, size_t size);

struct heap_visitor {
    void *context;
    size_t state_size;
    /*
     * Ascending neighbours. An object without `bytes` comes alone, so that heap_worker_bytes may be
     * used on it. False, with the worker's error set, ends the scan.
     */
    bool (*visit)(struct heap_worker *worker, const struct heap_object *objects, size_t count);
    /* For each worker in turn, on the calling thread, even after a failure. May be NULL. */
    bool (*finish)(struct heap_worker *worker);
    struct range only; /* objects that begin in it; all if it is empty */
};

/* It may be repeated, and sets the coverage. */
bool heap_scan_run(struct jvm_graph *scan, const struct heap_visitor *visitor, struct error *error);
