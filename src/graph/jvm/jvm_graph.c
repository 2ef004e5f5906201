#include "graph/jvm/jvm_graph.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "graph/jvm/allocations.h"
#include "graph/jvm/edges.h"
#include "graph/jvm/parallel_marking.h"
#include "graph/jvm/roots.h"
#include "graph/marking.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/objects/values.h"
#include "target/snapshot/snapshot.h"

#define BATCH 512
#define MOST_UNFINISHED_BYTES 256
#define BYTES_PER_REPORT (4 * MIB)

static struct jvm_graph *jvm_graph_of(struct object_graph *graph) {
    return (struct jvm_graph *)graph;
}

/* Shenandoah leaves the dead of unloaded classes in place, with sizes that nothing tells. */
static bool has_holes(const struct heap_walk *walk) {
    return heap_map_has(&walk->map, EXTENT_WITH_HOLES) ||
           walk->view->layout->collector != COLLECTOR_STOPPING;
}

/* A thread's last object may have no header yet. More than a small one is a doubt. */
static bool rest_is_small(const struct extent *extent, uint64_t address) {
    return extent->range.end - address <= MOST_UNFINISHED_BYTES;
}

static bool can_walk_growing_extents(struct heap_walker *walker) {
    const struct heap_map *map = &walker->walk->map;
    for (size_t i = 0; i < map->extents.count; i++) {
        const struct extent *extent = walker->extent = &map->extents.items[i];
        uint64_t at = extent->range.begin;
        for (struct heap_block block; extent->is_growing && at < extent->range.end &&
                                      (block = heap_block_at(walker, at)).kind < BLOCK_UNREADABLE;)
            at = block.end;
        if (extent->is_growing && !rest_is_small(extent, at))
            return false;
    }
    return true;
}

bool jvm_graph_is_walkable(struct jvm_graph *graph) {
    return !graph->base.coverage.is_collecting && !graph->base.coverage.allocating_threads &&
           !graph->walk.map.is_compacting &&
           (has_holes(&graph->walk) || can_walk_growing_extents(graph->walkers[0]));
}

void jvm_graph_skip(struct jvm_graph *graph, uint64_t bytes, const char *reason) {
    struct heap_coverage *coverage = &graph->base.coverage;
    pthread_mutex_lock(&graph->walk.lock);
    coverage->skipped += bytes;
    coverage->skip_reason = coverage->skip_reason ?: reason;
    pthread_mutex_unlock(&graph->walk.lock);
}

static void skip_unreadable(struct jvm_graph *graph, uint64_t bytes) {
    jvm_graph_skip(graph, bytes,
                   graph->walk.view->memory.target->can.read_all_memory ? "memory cannot be read"
                                                                        : "the core lacks them");
}

const uint8_t *object_bytes(struct jvm_graph *graph, unsigned worker,
                            const struct graph_object *object, uint64_t offset, size_t size) {
    const uint8_t *bytes = object->bytes
                               ? object->bytes + offset
                               : heap_bytes(graph->walkers[worker], object->address + offset, size);
    if (!bytes)
        skip_unreadable(graph, size);
    return bytes;
}

static void skip_rest(struct jvm_graph *graph, struct heap_walker *walker, uint64_t address) {
    const struct extent *extent = walker->extent;
    /* The VM also allocates outside TLABs, as at the end of a collection. */
    bool may_be_unfinished = extent->is_growing || graph->base.coverage.allocating_threads;
    if (heap_block_at(walker, address).kind == BLOCK_UNREADABLE)
        skip_unreadable(graph, extent->range.end - address);
    else if (!may_be_unfinished || !rest_is_small(extent, address))
        jvm_graph_skip(graph, extent->range.end - address, "an object has no valid header");
}

static bool report_progress(struct object_graph *graph, const char *phase, uint64_t bytes_done,
                            struct error *error) {
    jvm_graph_of(graph)->progress(phase, bytes_done, graph->coverage.total);
    return inspection_goes_on(jvm_graph_of(graph)->walk.inspection, error);
}

/* One visit of the objects. The workers take the extents in turn. */
struct scan {
    struct jvm_graph *graph;
    struct range only;
    object_visitor *visit;
    void *context;
    struct error *error; /* of the first worker to fail */
    pthread_t caller;
    atomic_size_t next_extent;
    atomic_uint_least64_t done;
    atomic_bool has_failed;
};

static bool count_progress(struct scan *scan, uint64_t bytes, struct error *error) {
    uint64_t done = atomic_fetch_add(&scan->done, bytes) + bytes;
    return pthread_equal(pthread_self(), scan->caller)
               ? report_progress(&scan->graph->base, "Reading the heap", done, error)
               : inspection_goes_on(scan->graph->walk.inspection, error);
}

static bool scan_extent(struct scan *scan, unsigned worker, struct error *error) {
    struct heap_walker *walker = scan->graph->walkers[worker];
    struct range range = walker->extent->range, only = scan->only;
    if (walker->extent->kind == EXTENT_UNUSED_TLAB || range.end <= only.begin)
        return true;
    uint64_t end = MIN(range.end, only.end), reported = range.begin;
    struct graph_object objects[BATCH];
    for (uint64_t at = range.begin, before; (before = at) < end && !scan->has_failed;) {
        size_t first = 0, last = heap_objects_at(walker, &at, objects, BATCH);
        if (at == before) {
            skip_rest(scan->graph, walker, at);
            at = end;
        }
        while (first < last && objects[first].address < only.begin)
            first++;
        while (first < last && objects[last - 1].address >= only.end)
            last--;
        if (first < last &&
            !scan->visit(scan->context, worker, objects + first, last - first, error))
            return false;
        if (at >= end || at - reported >= BYTES_PER_REPORT) {
            if (!count_progress(scan, at - reported, error))
                return false;
            reported = at;
        }
    }
    return true;
}

static void scan_extents(void *context, size_t worker, size_t end) {
    struct scan *scan = context;
    struct jvm_graph *graph = scan->graph;
    struct error error;
    (void)end; /* one thread does the work of all its slice */
    for (size_t i;
         !scan->has_failed && (i = scan->next_extent++) < graph->walk.map.extents.count;) {
        graph->walkers[worker]->extent = &graph->walk.map.extents.items[i];
        if (!scan_extent(scan, (unsigned)worker, &error) &&
            !atomic_exchange(&scan->has_failed, true))
            *scan->error = error;
    }
}

/* Where nothing says which bytes are objects, it marks the reachable ones and steps between those.
 */
static bool mark_if_needed(struct jvm_graph *graph, struct error *error) {
    if (graph->reachable || !has_holes(&graph->walk))
        return true;
    graph->walk.only = graph->reachable = calloc(1, sizeof *graph->reachable);
    graph->base.coverage.is_reachable_only = true;
    struct mark_request request = {STRENGTH_DISCOVERED, .run_first_round = mark_in_parallel,
                                   .context = graph};
    return graph->reachable ? mark_reachable(&graph->base, &request, graph->reachable, error)
                            : error_no_memory(error);
}

static bool visit_objects(struct object_graph *base, struct range only, object_visitor *visit,
                          void *context, struct error *error) {
    struct scan scan = {jvm_graph_of(base),
                        range_size(only) ? only : (struct range){0, UINT64_MAX},
                        visit,
                        context,
                        error,
                        .caller = pthread_self()};
    if (!mark_if_needed(scan.graph, error))
        return false;
    base->coverage.skipped = 0;
    share_work(GRAPH_WORKERS, 1, scan_extents, &scan);
    return !scan.has_failed;
}

static void visit_roots(struct object_graph *graph, enum strength weakest, root_visitor *visit,
                        void *context) {
    const char *missing =
        visit_jvm_roots(&jvm_graph_of(graph)->walk, weakest, true, visit, context);
    graph->coverage.missing_roots = graph->coverage.missing_roots ?: missing;
}

static bool may_hold(struct object_graph *graph, uint64_t address) {
    return extent_at(&jvm_graph_of(graph)->walk.map, address);
}

static bool read_object(struct object_graph *graph, uint64_t address, struct graph_object *object) {
    return heap_object_at(jvm_graph_of(graph)->walkers[0], address, object);
}

static void visit_edges(struct object_graph *graph, const struct graph_object *object,
                        edge_visitor *visit, void *context) {
    visit_object_edges(jvm_graph_of(graph)->walkers[0], object, visit, context);
}

static struct java_value describe_value(struct object_graph *graph, uint64_t address) {
    return reference_value(jvm_graph_of(graph)->walk.view, address);
}

static struct object_link describe_edge(struct object_graph *graph, uint64_t holder,
                                        struct edge edge) {
    return describe_jvm_edge(&jvm_graph_of(graph)->walk, holder, edge);
}

static uint64_t class_object(struct object_graph *graph, const struct graph_class *class) {
    struct heap_walk *walk = &jvm_graph_of(graph)->walk;
    return heap_map_address(&walk->map, class_mirror(walk->view, class->id));
}

static uint64_t loader_of(struct object_graph *graph, uint64_t mirror) {
    struct heap_walk *walk = &jvm_graph_of(graph)->walk;
    return heap_map_address(&walk->map, object_at(walk->view, mirror, "classLoader"));
}

static bool extends(struct object_graph *graph, const struct graph_class *class, const char *name) {
    return class_ancestor_named(jvm_graph_of(graph)->walk.view, class->id, name);
}

static struct graph_field find_field(struct object_graph *graph, const struct graph_class *class,
                                     const char *declarer, const char *name) {
    struct view *view = jvm_graph_of(graph)->walk.view;
    uint64_t klass = class_ancestor_named(view, class->id, declarer);
    struct java_field field = klass ? class_field(view, klass, name) : (struct java_field){0};
    if (field.type == '[')
        field.type = 'L';
    return (struct graph_field){field.offset, field.type};
}

static uint64_t read_field(struct object_graph *graph, const struct graph_object *object,
                           struct graph_field field) {
    struct heap_walk *walk = &jvm_graph_of(graph)->walk;
    uint64_t bits = 0, size = field.type == 'L'   ? walk->coding.size
                              : field.type == 'I' ? sizeof(uint32_t)
                                                  : primitive_size(field.type);
    if (!field.type || !object->bytes || field.offset + size > object->size)
        return 0;
    if (field.type == 'L')
        return reference_in(walk, object->bytes + field.offset);
    memcpy(&bits, object->bytes + field.offset, size);
    return bits;
}

static struct graph_array measure_array(struct object_graph *graph,
                                        const struct graph_object *array) {
    const struct class_shape *shape = &heap_class_of(array)->shape;
    struct graph_array measured = {.element_size = 1U << shape->unit_shift};
    if (*array->class->name != '[')
        return (struct graph_array){0};
    if (array->bytes)
        memcpy(&measured.length, array->bytes + shape->count_offset, sizeof measured.length);
    else if (!target_read(jvm_graph_of(graph)->walk.view->memory.target,
                          array->address + shape->count_offset, &measured.length,
                          sizeof measured.length))
        measured.length = 0;
    return measured;
}

static const uint8_t *array_bytes(struct object_graph *graph, unsigned worker,
                                  const struct graph_object *array, struct range bytes) {
    uint64_t first = heap_class_of(array)->shape.fixed;
    return first + bytes.end <= array->size ? object_bytes(jvm_graph_of(graph), worker, array,
                                                           first + bytes.begin, range_size(bytes))
                                            : NULL;
}

static const struct graph_operations OPERATIONS = {
    .find_field = find_field,
    .read_field = read_field,
    .measure_array = measure_array,
    .array_bytes = array_bytes,
    .class_object = class_object,
    .loader_of = loader_of,
    .extends = extends,
    .visit_roots = visit_roots,
    .visit_objects = visit_objects,
    .may_hold = may_hold,
    .read_object = read_object,
    .visit_edges = visit_edges,
    .describe_object = describe_value,
    .describe_edge = describe_edge,
    .report_progress = report_progress,
};

bool jvm_graph_begin(struct jvm_graph *graph, struct inspection *inspection,
                     progress_display *progress, struct error *error) {
    struct view *view = inspection->view;
    *graph = (struct jvm_graph){.base.operations = &OPERATIONS, .progress = progress};
    if (!check_has_heap(view->memory.target, "the Java heap", error))
        return false;
    if (!view->layout->has[NEED_OBJECTS])
        return inspection_can_read_objects(inspection, error);
    /* ZGC's pages are found by the mappings, which were listed before the stop. */
    struct target *target = view->memory.target;
    if (inspection->began_stop && uses_zgc(view) &&
        !target->operations->update_mappings(target, error))
        return false;
    if (!heap_walk_begin(&graph->walk, view, error))
        return false;
    graph->walk.inspection = inspection;
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        if (!(graph->walkers[i] = heap_walker_create(&graph->walk)))
            return error_no_memory(error);
    struct heap_coverage *coverage = &graph->base.coverage;
    coverage->is_collecting = view->is_collecting;
    const struct heap_map *map = &graph->walk.map;
    for (size_t i = 0; i < map->extents.count; i++)
        if (map->extents.items[i].kind != EXTENT_UNUSED_TLAB)
            coverage->total += range_size(map->extents.items[i].range);
    if (has_holes(&graph->walk)) /* marking never meets stale objects */
        return true;
    for (size_t i = 0; i < inspection->thread_count; i++)
        coverage->allocating_threads += may_be_allocating(inspection, &inspection->threads[i]);
    return true;
}

void jvm_graph_end(struct jvm_graph *graph) {
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        heap_walker_destroy(graph->walkers[i]);
    heap_walk_end(&graph->walk);
    if (graph->reachable)
        mark_set_clear(graph->reachable);
    free(graph->reachable);
    *graph = (struct jvm_graph){.base.coverage = graph->base.coverage};
}
