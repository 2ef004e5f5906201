#include "analysis/heap/object_search.h"

#include "graph/jvm/edges.h"

struct finding {
    const struct object_query *query;
    object_hits *hits;
};

struct class_verdict {
    bool is_judged, passes;
    uint32_t field_offset;
    const char *class_name;
};

struct verdicts {
    ARRAY_OF(struct class_verdict) by_shape;
};

static struct class_verdict judge(struct heap_walk *walk, const struct object_query *query,
                                  uint64_t klass) {
    struct class_verdict verdict = {.is_judged = true};
    pthread_mutex_lock(&walk->lock);
    verdict.class_name = class_name(walk->view, klass) ?: "?";
    verdict.passes = !query->type || class_has_type(walk->view, klass, query->type);
    if (verdict.passes && query->set_field) {
        verdict.field_offset = class_field_inherited(walk->view, klass, query->set_field).offset;
        verdict.passes = verdict.field_offset;
    }
    pthread_mutex_unlock(&walk->lock);
    return verdict;
}

struct examination {
    struct heap_worker *worker;
    const struct heap_object *object;
    const char *class_name;
    bool is_done, has_failed;
};

static void add_hit(struct examination *examination, uint64_t offset) {
    struct heap_worker *worker = examination->worker;
    const struct finding *finding = worker->context;
    struct object_hit hit = {examination->object->address, examination->object->shape->klass,
                             examination->class_name, offset};
    pthread_mutex_lock(&worker->walk->lock);
    if (finding->hits->count == MAX_OBJECT_HITS && !finding->query->is_unlimited)
        examination->has_failed = !error_set(worker->error, ERROR_BAD_INPUT,
                                             "there are more than %d results", MAX_OBJECT_HITS);
    else if (!ARRAY_APPEND(finding->hits, &hit, 1))
        examination->has_failed = !error_no_memory(worker->error);
    pthread_mutex_unlock(&worker->walk->lock);
    examination->is_done = examination->has_failed || !finding->query->wants_every_place;
}

/* What the VM holds for the object has no offset, and comes with the lock held. */
static bool compare_reference(void *context, uint64_t target, uint64_t offset) {
    struct examination *examination = context;
    const struct finding *finding = examination->worker->context;
    if (offset && target == *finding->query->value)
        add_hit(examination, offset);
    return !examination->is_done;
}

static void search_words(struct examination *examination, uint64_t value) {
    const struct heap_worker *worker = examination->worker;
    const struct heap_object *object = examination->object;
    for (uint64_t begin = 0; begin < object->size && !examination->is_done; begin += WINDOW_BYTES) {
        uint64_t size = MIN(object->size - begin, WINDOW_BYTES);
        const uint8_t *bytes = object->bytes
                                   ? object->bytes + begin
                                   : heap_worker_bytes(worker, object->address + begin, size);
        for (uint64_t at = 0; bytes && at < size && !examination->is_done; at += WORD)
            if (memcmp(bytes + at, &value, WORD) == 0)
                add_hit(examination, begin + at);
    }
}

static bool examine(struct heap_worker *worker, const struct heap_object *object,
                    struct class_verdict verdict) {
    const struct object_query *query = ((const struct finding *)worker->context)->query;
    struct examination examination = {worker, object, verdict.class_name, false, false};
    if (verdict.field_offset &&
        !(object->bytes && verdict.field_offset + worker->walk->coding.size <= object->size &&
          reference_in(worker->walk, object->bytes + verdict.field_offset)))
        return true;
    if (!query->value) {
        add_hit(&examination, 0);
        return !examination.has_failed;
    }
    search_words(&examination, *query->value);
    if (!examination.is_done && extent_at(&worker->walk->map, *query->value))
        visit_references(worker->walk, worker->walker, worker->extent, object, compare_reference,
                         &examination);
    return !examination.has_failed;
}

static bool examine_all(struct heap_worker *worker, const struct heap_object *objects,
                        size_t count) {
    const struct finding *finding = worker->context;
    struct verdicts *verdicts = worker->state;
    for (size_t i = 0; i < count; i++) {
        struct class_verdict *verdict = ARRAY_REACH(&verdicts->by_shape, objects[i].shape->number);
        if (!verdict)
            return error_no_memory(worker->error);
        if (!verdict->is_judged)
            *verdict = judge(worker->walk, finding->query, objects[i].shape->klass);
        if (verdict->passes && !examine(worker, &objects[i], *verdict))
            return false;
    }
    return true;
}

static bool forget_verdicts(struct heap_worker *worker) {
    free(((struct verdicts *)worker->state)->by_shape.items);
    return true;
}

static int by_place(const void *left, const void *right) {
    const struct object_hit *a = left, *b = right;
    return (a->address + a->offset > b->address + b->offset) -
           (a->address + a->offset < b->address + b->offset);
}

bool search_objects(struct jvm_graph *scan, const struct object_query *query, object_hits *hits,
                    struct error *error) {
    struct finding finding = {query, hits};
    struct heap_visitor visitor = {&finding, sizeof(struct verdicts), examine_all, forget_verdicts,
                                   query->range};
    if (!heap_scan_run(scan, &visitor, error))
        return false;
    if (hits->count)
        qsort(hits->items, hits->count, sizeof *hits->items, by_place);
    /* An uncompressed reference is found as a word too. */
    size_t kept = 0;
    for (size_t i = 0; i < hits->count; i++)
        if (!kept || by_place(&hits->items[kept - 1], &hits->items[i]))
            hits->items[kept++] = hits->items[i];
    hits->count = kept;
    return true;
}
