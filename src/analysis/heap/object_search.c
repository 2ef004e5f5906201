#include "analysis/heap/object_search.h"

#include "graph/jvm/edges.h"
#include "hotspot/classes/type_names.h"

struct class_verdict {
    bool is_judged, passes;
    uint32_t field_offset;
};

struct search {
    struct jvm_graph *graph;
    const struct object_query *query;
    object_hits *hits;
    _Atomic uint64_t *last; /* no object beyond this can be among the first `most` */
    ARRAY_OF(struct class_verdict) verdicts[GRAPH_WORKERS]; /* by the classes' numbers */
};

static struct class_verdict judge(const struct search *search, const struct graph_class *class) {
    uint64_t klass = class->id;
    const struct object_query *query = search->query;
    struct heap_walk *walk = &search->graph->walk;
    struct class_verdict verdict = {.is_judged = true};
    pthread_mutex_lock(&walk->lock);
    verdict.passes = class_name_fits(class->name, query->pattern) &&
                     (!query->type || class_has_type(walk->view, klass, query->type)) &&
                     (!query->ancestor || class_ancestor_named(walk->view, klass, query->ancestor));
    if (verdict.passes && query->set_field) {
        verdict.field_offset = class_field_inherited(walk->view, klass, query->set_field).offset;
        verdict.passes = verdict.field_offset;
    }
    pthread_mutex_unlock(&walk->lock);
    return verdict;
}

/* Of one object. */
struct examination {
    const struct search *search;
    unsigned worker;
    const struct graph_object *object;
    struct error *error;
    bool is_done, has_failed;
};

static void add_hit(struct examination *examination, uint64_t offset) {
    const struct search *search = examination->search;
    const struct graph_object *object = examination->object;
    struct object_hit hit = {object->address, object->class->id, object->class->name, offset};
    pthread_mutex_lock(&search->graph->walk.lock);
    uint64_t most = search->query->most;
    if (most && search->hits->count == 2 * most) {
        sort_by_address(search->hits->items, search->hits->count, sizeof hit);
        search->hits->count = most;
        *search->last = search->hits->items[most - 1].address;
    }
    if (search->hits->count == MAX_OBJECT_HITS && !search->query->is_unlimited && !most)
        examination->has_failed = !error_set(examination->error, ERROR_BAD_INPUT,
                                             "there are more than %d results", MAX_OBJECT_HITS);
    else if (!ARRAY_APPEND(search->hits, &hit, 1))
        examination->has_failed = !error_no_memory(examination->error);
    pthread_mutex_unlock(&search->graph->walk.lock);
    examination->is_done = examination->has_failed || !search->query->wants_every_place;
}

static void search_edges(void *context, const struct edge *edges, size_t count) {
    struct examination *examination = context;
    for (size_t i = 0; i < count && !examination->is_done; i++)
        if (edges[i].target == *examination->search->query->value)
            add_hit(examination, edges[i].offset);
}

static void search_words(struct examination *examination, uint64_t value) {
    const struct graph_object *object = examination->object;
    for (uint64_t begin = 0; begin < object->size && !examination->is_done; begin += WINDOW_BYTES) {
        uint64_t size = MIN(object->size - begin, WINDOW_BYTES);
        const uint8_t *bytes =
            object_bytes(examination->search->graph, examination->worker, object, begin, size);
        for (uint64_t at = 0; bytes && at < size && !examination->is_done; at += WORD)
            if (memcmp(bytes + at, &value, WORD) == 0)
                add_hit(examination, begin + at);
    }
}

static void examine(struct examination *examination, uint32_t set_field) {
    struct jvm_graph *graph = examination->search->graph;
    const struct graph_object *object = examination->object;
    const uint64_t *value = examination->search->query->value;
    if (set_field && !(object->bytes && set_field + graph->walk.coding.size <= object->size &&
                       reference_in(&graph->walk, object->bytes + set_field)))
        return;
    if (!value) {
        add_hit(examination, 0);
        return;
    }
    search_words(examination, *value);
    if (!examination->is_done && extent_at(&graph->walk.map, *value))
        visit_slot_edges(graph->walkers[examination->worker], object, search_edges, examination);
}

static bool examine_all(void *context, unsigned worker, const struct graph_object *objects,
                        size_t count, struct error *error) {
    struct search *search = context;
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        struct class_verdict *verdict =
            ARRAY_REACH(&search->verdicts[worker], object->class->number);
        if (!verdict)
            return error_no_memory(error);
        if (!verdict->is_judged)
            *verdict = judge(search, object->class);
        if (!verdict->passes || object->address > *search->last)
            continue;
        struct examination examination = {search, worker, object, .error = error};
        examine(&examination, verdict->field_offset);
        if (examination.has_failed)
            return false;
    }
    return true;
}

static int by_place(const void *left, const void *right) {
    const struct object_hit *a = left, *b = right;
    return (a->address + a->offset > b->address + b->offset) -
           (a->address + a->offset < b->address + b->offset);
}

bool search_objects(struct jvm_graph *graph, const struct object_query *query, object_hits *hits,
                    struct error *error) {
    _Atomic uint64_t last = UINT64_MAX;
    struct search search = {graph, query, hits, .last = &last};
    bool succeeded = graph->base.operations->visit_objects(&graph->base, query->range, examine_all,
                                                           &search, error);
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        free(search.verdicts[i].items);
    if (!succeeded || !hits->count)
        return succeeded;
    qsort(hits->items, hits->count, sizeof *hits->items, by_place);
    /* An uncompressed reference is found as a word too. */
    size_t kept = 1;
    for (size_t i = 1; i < hits->count; i++)
        if (by_place(&hits->items[kept - 1], &hits->items[i]))
            hits->items[kept++] = hits->items[i];
    hits->count = MIN(kept, query->most ?: kept);
    return true;
}
