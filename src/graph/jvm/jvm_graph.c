#include "graph/jvm/jvm_graph.h"

#include <stdatomic.h>

#include "base/parallel.h"
#include "graph/marking.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/layout/known_names.h"

#define WORKERS 4
#define BATCH 512
#define MOST_UNFINISHED_BYTES 256
#define BYTES_PER_REPORT (4 * MIB)

/* Shenandoah leaves the dead of unloaded classes in place, with sizes that nothing tells. */
static bool has_holes(const struct heap_walk *walk) {
    for (size_t i = 0; i < walk->map.extents.count; i++)
        if (walk->map.extents.items[i].kind == EXTENT_WITH_HOLES)
            return true;
    return walk->view->layout->collector != COLLECTOR_STOPPING;
}

/* A thread's last object may have no header yet. More than a small one is a doubt. */
static bool rest_is_small(const struct extent *extent, uint64_t address) {
    return extent->range.end - address <= MOST_UNFINISHED_BYTES;
}

/* It may have been given a TLAB that nothing describes yet, and that is full of old objects. */
static bool may_be_allocating(struct inspection *inspection, const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    if (!java || !java->last_java_sp || java->state != JAVA_RUNNABLE ||
        java->vm_state == VM_IN_NATIVE || java->vm_state == VM_IN_NATIVE_TRANS)
        return false;
    /* These two wait in the VM all their lives. */
    inspection_walk(inspection, thread);
    return !has_frame_named(thread, PREFIX_WAIT_FOR_REFERENCES) &&
           !has_frame_named(thread, PREFIX_WAIT_FOR_UNBLOCKED);
}

static bool can_walk_growing_extents(struct heap_walk *walk) {
    struct heap_walker *walker = heap_walker_create(walk);
    bool can_walk = walker;
    for (size_t i = 0; can_walk && i < walk->map.extents.count; i++) {
        const struct extent *extent = &walk->map.extents.items[i];
        uint64_t at = extent->range.begin;
        for (struct heap_block block;
             extent->is_growing && at < extent->range.end &&
             (block = heap_block_at(walker, extent, at)).kind < BLOCK_UNREADABLE;)
            at = block.end;
        can_walk = !extent->is_growing || rest_is_small(extent, at);
    }
    heap_walker_destroy(walker);
    return can_walk;
}

bool jvm_graph_is_settled(struct jvm_graph *scan) {
    return !scan->coverage.is_collecting && !scan->coverage.allocating_threads &&
           !scan->walk.map.is_compacting &&
           (has_holes(&scan->walk) || can_walk_growing_extents(&scan->walk));
}

bool jvm_graph_begin(struct jvm_graph *scan, struct inspection *inspection, scan_progress *progress,
                     struct error *error) {
    struct view *view = inspection->view;
    *scan = (struct jvm_graph){.inspection = inspection, .progress = progress};
    if (!view->layout->has[NEED_OBJECTS])
        return inspection_can_read_objects(inspection, error);
    /* ZGC's pages are found by the mappings, which were listed before the stop. */
    struct target *target = view->memory.target;
    if (inspection->took_hold && uses_zgc(view) &&
        !target->operations->update_mappings(target, error))
        return false;
    if (!heap_walk_begin(&scan->walk, view, error))
        return false;
    scan->walk.inspection = inspection;
    scan->coverage.is_collecting = view->is_collecting;
    const struct heap_map *map = &scan->walk.map;
    for (size_t i = 0; i < map->extents.count; i++)
        if (map->extents.items[i].kind != EXTENT_UNUSED_TLAB)
            scan->coverage.total += range_size(map->extents.items[i].range);
    if (has_holes(&scan->walk)) /* a trace never meets stale objects */
        return true;
    for (size_t i = 0; i < inspection->thread_count; i++)
        scan->coverage.allocating_threads += may_be_allocating(inspection, &inspection->threads[i]);
    return true;
}

void jvm_graph_end(struct jvm_graph *scan) {
    heap_walk_end(&scan->walk);
    if (scan->reachable)
        mark_set_clear(scan->reachable);
    free(scan->reachable);
    scan->reachable = NULL;
}

struct run {
    struct jvm_graph *scan;
    const struct heap_visitor *visitor;
    pthread_t caller;
    atomic_size_t next_extent;
    atomic_uint_least64_t done;
    atomic_bool has_failed;
    struct {
        struct heap_worker worker;
        bool has_failed;
        struct error error;
    } parts[WORKERS];
};

void heap_worker_skip(const struct heap_worker *worker, uint64_t bytes, const char *reason) {
    struct heap_coverage *coverage = &worker->scan->coverage;
    pthread_mutex_lock(&worker->walk->lock);
    coverage->skipped += bytes;
    coverage->skip_reason = coverage->skip_reason ?: reason;
    pthread_mutex_unlock(&worker->walk->lock);
}

static void skip_unreadable(const struct heap_worker *worker, uint64_t bytes) {
    heap_worker_skip(worker, bytes,
                     worker->walk->view->memory.target->can.read_all_memory
                         ? "memory cannot be read"
                         : "the core lacks them");
}

const uint8_t *heap_worker_bytes(const struct heap_worker *worker, uint64_t address, size_t size) {
    const uint8_t *bytes = heap_bytes(worker->walker, worker->extent, address, size);
    if (!bytes)
        skip_unreadable(worker, size);
    return bytes;
}

static void skip_rest(const struct heap_worker *worker, uint64_t address) {
    const struct extent *extent = worker->extent;
    /* The VM also allocates outside TLABs, as at the end of a collection. */
    bool may_be_unfinished = extent->is_growing || worker->scan->coverage.allocating_threads;
    if (heap_block_at(worker->walker, extent, address).kind == BLOCK_UNREADABLE)
        skip_unreadable(worker, extent->range.end - address);
    else if (!may_be_unfinished || !rest_is_small(extent, address))
        heap_worker_skip(worker, extent->range.end - address, "an object has no valid header");
}

static bool visit_wanted(struct heap_worker *worker, const struct heap_visitor *visitor,
                         const struct heap_object *objects, size_t count) {
    if (range_size(visitor->only)) {
        for (; count && objects->address < visitor->only.begin; count--)
            objects++;
        while (count && objects[count - 1].address >= visitor->only.end)
            count--;
    }
    return !count || visitor->visit(worker, objects, count);
}

static bool report(struct run *run, const struct heap_worker *worker, uint64_t bytes) {
    struct jvm_graph *scan = run->scan;
    uint64_t done = atomic_fetch_add(&run->done, bytes) + bytes;
    if (pthread_equal(pthread_self(), run->caller))
        scan->progress("Reading the heap", done, scan->coverage.total);
    return inspection_goes_on(scan->inspection, worker->error);
}

static bool scan_extent(struct run *run, struct heap_worker *worker) {
    struct range range = worker->extent->range, only = run->visitor->only;
    if (range_size(only) && range.end <= only.begin)
        return true;
    uint64_t end = range_size(only) ? MIN(range.end, only.end) : range.end, reported = range.begin;
    struct heap_object objects[BATCH];
    for (uint64_t at = range.begin, before; (before = at) < end && !run->has_failed;) {
        size_t count = heap_objects_at(worker->walker, worker->extent, &at, objects, BATCH);
        if (at == before) {
            skip_rest(worker, at);
            at = end;
        }
        if (!visit_wanted(worker, run->visitor, objects, count))
            return false;
        if (at >= end || at - reported >= BYTES_PER_REPORT) {
            if (!report(run, worker, at - reported))
                return false;
            reported = at;
        }
    }
    return true;
}

static bool take_extents(struct run *run, struct heap_worker *worker) {
    const struct heap_map *map = &run->scan->walk.map;
    for (size_t i; !run->has_failed && (i = run->next_extent++) < map->extents.count;) {
        worker->walker = worker->walker ?: heap_walker_create(worker->walk);
        worker->state = worker->state ?: calloc(1, run->visitor->state_size + 1);
        worker->extent = &map->extents.items[i];
        if (!worker->walker || !worker->state)
            return error_no_memory(worker->error);
        if (worker->extent->kind != EXTENT_UNUSED_TLAB && !scan_extent(run, worker))
            return false;
    }
    return true;
}

static void work(void *context, size_t begin, size_t end) {
    struct run *run = context;
    for (size_t i = begin; i < end; i++) {
        run->parts[i].worker = (struct heap_worker){.context = run->visitor->context,
                                                    .walk = &run->scan->walk,
                                                    .scan = run->scan,
                                                    .error = &run->parts[i].error};
        run->parts[i].has_failed = !take_extents(run, &run->parts[i].worker);
        if (run->parts[i].has_failed)
            run->has_failed = true;
    }
}

static bool trace_once(struct jvm_graph *scan, struct error *error) {
    if (scan->reachable || !has_holes(&scan->walk))
        return true;
    scan->reachable = calloc(1, sizeof *scan->reachable);
    scan->walk.only = scan->reachable;
    scan->coverage.is_traced = true;
    return scan->reachable ? trace_heap(scan, &(struct trace_request){0}, scan->reachable, error)
                           : error_no_memory(error);
}

bool heap_scan_run(struct jvm_graph *scan, const struct heap_visitor *visitor,
                   struct error *error) {
    if (!trace_once(scan, error))
        return false;
    struct run run = {.scan = scan, .visitor = visitor, .caller = pthread_self()};
    scan->coverage.skipped = 0;
    share_work(WORKERS, 1, work, &run);
    bool succeeded = true;
    for (size_t i = 0; i < WORKERS; i++) {
        struct heap_worker *worker = &run.parts[i].worker;
        if (succeeded && run.parts[i].has_failed)
            *error = run.parts[i].error;
        succeeded &= !run.parts[i].has_failed;
        bool is_finished = !worker->state || !visitor->finish || visitor->finish(worker);
        if (succeeded && !is_finished)
            *error = run.parts[i].error;
        succeeded &= is_finished;
        heap_walker_destroy(worker->walker);
        free(worker->state);
    }
    return succeeded;
}
