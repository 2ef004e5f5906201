#include "graph/marking.h"

#include "graph/jvm/edges.h"
#include "graph/jvm/roots.h"
#include "hotspot/objects/objects.h"

#define NEAR_BYTES (4 * KIB)
#define MOST_NEAR 512
#define OBJECTS_PER_REPORT 65536

struct tracer {
    struct jvm_graph *scan;
    const struct trace_request *request;
    struct heap_walker *walker;
    struct mark_set *reached;
    struct mark_set *doubtful;           /* two: the weak roots, and the guesses */
    ARRAY_OF(struct mark_block *) queue; /* those with pending bits, from `next_in_queue` on */
    size_t next_in_queue;
    uint64_t near[MOST_NEAR]; /* pending too, and in the page that has just been read */
    size_t near_count;
    struct heap_object current;
    const struct extent *extent; /* of that */
    seen_classes seen;
    uint64_t objects, bytes;
    bool out_of_memory;
};

uint64_t mirror_if_new(struct heap_walk *walk, seen_classes *seen,
                       const struct class_shape *shape) {
    bool *was_seen = ARRAY_REACH(seen, shape->number);
    if (!was_seen || *was_seen)
        return 0;
    *was_seen = true;
    uint64_t mirror = class_mirror(walk->view, shape->klass);
    return mirror ? heap_map_address(&walk->map, mirror) : 0;
}

static bool postpone(struct tracer *tracer, struct mark_block *block, uint64_t address) {
    if (!block->pending) {
        struct mark_block **queued = ARRAY_PUSH(&tracer->queue);
        if (!queued)
            return false;
        *queued = block;
        block->pending = mark_set_borrow(tracer->reached);
    }
    if (block->pending)
        change_mark(block->pending->bits, address, true);
    return block->pending;
}

static inline bool reach(struct tracer *tracer, uint64_t address) {
    struct mark_block *block = mark_set_block(tracer->reached, address);
    if (block && change_mark(block->bits, address, true))
        return true;
    if (block && address / NEAR_BYTES == tracer->current.address / NEAR_BYTES &&
        tracer->near_count < MOST_NEAR)
        tracer->near[tracer->near_count++] = address;
    else
        tracer->out_of_memory |= !block || !postpone(tracer, block, address);
    return !tracer->out_of_memory;
}

static bool follow(void *context, uint64_t target, uint64_t offset) {
    struct tracer *tracer = context;
    const struct trace_request *request = tracer->request;
    const struct reference_map *map = tracer->current.shape->references;
    if (target == request->watched)
        request->note_referrer(request->context, &tracer->current, offset);
    if (request->is_strong && offset && offset == map->referent && !map->is_soft)
        return true;
    /* Damage must not cost a block of marks for each wild reference. */
    if (target % WORD || (!range_contains(tracer->extent->range, target) &&
                          !mark_set_is_near(tracer->reached, target) &&
                          !extent_at(&tracer->scan->walk.map, target))) {
        tracer->scan->coverage.lost_references++;
        return true;
    }
    return reach(tracer, target);
}

static void scan_object(struct tracer *tracer, uint64_t address) {
    struct jvm_graph *scan = tracer->scan;
    struct heap_object *object = &tracer->current;
    tracer->extent = heap_object_at(tracer->walker, address, object);
    if (!tracer->extent) {
        change_mark(mark_set_block(tracer->reached, address)->bits, address, false);
        scan->coverage.lost_references++;
        return;
    }
    tracer->objects++;
    tracer->bytes += object->size;
    if (!visit_references(&scan->walk, tracer->walker, tracer->extent, object, follow, tracer))
        scan->coverage.lost_references++;
    uint64_t mirror = mirror_if_new(&scan->walk, &tracer->seen, object->shape);
    if (mirror)
        reach(tracer, mirror);
}

static void scan_block(struct tracer *tracer, struct mark_block *block) {
    struct range range = {block->begin, block->begin + MARK_BLOCK_BYTES};
    for (uint64_t at; (at = first_mark(block->pending->bits, range)) < range.end;) {
        for (; at < range.end;
             at = first_mark(block->pending->bits, (struct range){at, range.end})) {
            change_mark(block->pending->bits, at, false);
            scan_object(tracer, at);
            while (tracer->near_count)
                scan_object(tracer, tracer->near[--tracer->near_count]);
        }
    }
    mark_set_give_back(tracer->reached, block->pending);
    block->pending = NULL;
}

static bool drain(struct tracer *tracer, struct error *error) {
    struct jvm_graph *scan = tracer->scan;
    for (uint64_t next_report = 0;
         tracer->next_in_queue < tracer->queue.count && !tracer->out_of_memory;) {
        scan_block(tracer, tracer->queue.items[tracer->next_in_queue++]);
        if (tracer->next_in_queue > tracer->queue.count / 2) {
            tracer->queue.count -= tracer->next_in_queue;
            memmove(tracer->queue.items, tracer->queue.items + tracer->next_in_queue,
                    tracer->queue.count * sizeof(void *));
            tracer->next_in_queue = 0;
        }
        if (tracer->objects < next_report)
            continue;
        next_report = tracer->objects + OBJECTS_PER_REPORT;
        scan->progress("Following references", tracer->bytes, scan->coverage.total);
        if (!inspection_goes_on(scan->inspection, error))
            return false;
    }
    return !tracer->out_of_memory || no_room_for_marks(error);
}

/* A guess or a weak root may lead to no object, and that is no damage. */
static bool take_root(void *context, const struct heap_root *root) {
    struct tracer *tracer = context;
    uint64_t address = heap_map_address(&tracer->scan->walk.map, root->object);
    if (root->kind == ROOT_WEAK && tracer->request->is_strong)
        return true;
    if (address % WORD || !extent_at(&tracer->scan->walk.map, address)) {
        tracer->scan->coverage.lost_references += !root->is_guess && root->kind != ROOT_WEAK;
        return true;
    }
    if (!root->is_guess && root->kind != ROOT_WEAK)
        return reach(tracer, address);
    struct mark_block *block = mark_set_block(&tracer->doubtful[root->is_guess], address);
    if (block)
        change_mark(block->bits, address, true);
    tracer->out_of_memory |= !block;
    return block;
}

static bool trace_doubtful(struct tracer *tracer, const struct mark_set *roots,
                           struct error *error) {
    tracer->current.address = 0;
    for (size_t i = 0; i < roots->blocks.count; i++) {
        const struct mark_block *block = roots->blocks.items[i];
        struct range range = {block->begin, block->begin + MARK_BLOCK_BYTES};
        for (; (range.begin = first_mark(block->bits, range)) < range.end; range.begin += WORD) {
            struct heap_object object;
            if (!mark_set_has(tracer->reached, range.begin) &&
                heap_object_at(tracer->walker, range.begin, &object))
                reach(tracer, range.begin);
        }
    }
    return drain(tracer, error);
}

bool trace_heap(struct jvm_graph *scan, const struct trace_request *request,
                struct mark_set *reached, struct error *error) {
    struct tracer tracer = {scan, request, heap_walker_create(&scan->walk), reached,
                            .doubtful = calloc(2, sizeof(struct mark_set))};
    bool succeeded = (tracer.walker && tracer.doubtful) || error_no_memory(error);
    scan->walk.unresolved = 0;
    if (succeeded) {
        const char *missing = visit_roots(scan->inspection, take_root, &tracer);
        scan->coverage.missing_roots = scan->coverage.missing_roots ?: missing;
        succeeded = drain(&tracer, error) && trace_doubtful(&tracer, &tracer.doubtful[0], error);
    }
    uint64_t lost = scan->coverage.lost_references + scan->walk.unresolved;
    succeeded = succeeded && trace_doubtful(&tracer, &tracer.doubtful[1], error);
    /* A wrong guess leads to the dead, whose references lead nowhere. */
    scan->coverage.lost_references = lost;
    for (size_t i = 0; tracer.doubtful && i < 2; i++)
        mark_set_clear(&tracer.doubtful[i]);
    free(tracer.doubtful);
    free(tracer.queue.items);
    free(tracer.seen.items);
    heap_walker_destroy(tracer.walker);
    return succeeded;
}
