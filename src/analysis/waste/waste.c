#include "analysis/waste/waste.h"

#include "base/quantity.h"

#define LEAST_NOTED (8 * MIB)
#define NOTED_PART 10
#define MOST_EVIDENCE 3
#define TEXTS_AT_ONCE 32

static bool learn_class(struct waste_search *search, const struct graph_class *class) {
    struct object_graph *graph = search->graph;
    struct waste_class learnt = {.class = class, .number = search->classes.count};
    if (strcmp(class->name, "java/lang/String") == 0) {
        learnt.role = WASTE_STRING;
        learnt.backing = graph->operations->find_field(graph, class, class->name, "value");
        learnt.coder = graph->operations->find_field(graph, class, class->name, "coder");
    } else if (strcmp(class->name, "[B") == 0 || strcmp(class->name, "[C") == 0) {
        learnt.role = WASTE_CHARACTERS;
    } else if (learn_collection(graph, &learnt)) {
        learnt.role = WASTE_COLLECTION;
    }
    return !learnt.role ||
           address_map_put(&search->classes, class->id,
                           arena_copy(&search->classes.arena, &learnt, sizeof learnt));
}

static bool learn_classes(struct waste_search *search) {
    const struct dominator_tree *tree = search->tree;
    for (size_t i = 0; i < tree->classes.count; i++)
        if (tree->classes.items[i] && !learn_class(search, tree->classes.items[i]))
            return error_no_memory(search->retention->error);
    for (uint32_t node = 1; node < tree->count && !search->string_size; node++)
        if (is_of_class(tree, node, "java/lang/String"))
            search->string_size = node_shallow(tree, node);
    learn_arrays(search);
    return true;
}

/* NULL without memory. */
static inline struct waste_class *class_of(struct waste_search *search, unsigned worker,
                                           const struct graph_class *class) {
    static struct waste_class other;
    struct waste_class **known = ARRAY_REACH(&search->workers[worker].classes, class->number);
    if (known && !*known)
        *known = address_map_get(&search->classes, class->id) ?: &other;
    return known ? *known : NULL;
}

static void count_collection(struct waste_search *search, unsigned worker,
                             struct waste_class *class, const struct graph_object *object,
                             uint32_t rank) {
    bool is_sparse;
    uint64_t bytes = collection_waste(search, class, object, search->tree->nodes[rank], &is_sparse);
    if (!bytes)
        return;
    search->marks[rank] = mark_of_waste(MARK_COLLECTION, bytes);
    class->wasted[worker].by_state[is_sparse].objects++;
    class->wasted[worker].by_state[is_sparse].bytes += bytes;
}

static bool visit_holders(void *context, unsigned worker, const struct graph_object *objects,
                          size_t count, struct error *error) {
    struct waste_search *search = context;
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        struct waste_class *class = class_of(search, worker, object->class);
        if (!class)
            return error_no_memory(error);
        if (class->role != WASTE_STRING && class->role != WASTE_COLLECTION)
            continue;
        uint32_t rank = rank_of_address(&search->tree->index, object->address);
        if (rank == NO_RANK || !search->tree->nodes[rank])
            continue;
        if (class->role == WASTE_STRING)
            mark_text(search, worker, class, object);
        else
            count_collection(search, worker, class, object, rank);
    }
    return true;
}

static bool visit_texts(void *context, unsigned worker, const struct graph_object *objects,
                        size_t count, struct error *error) {
    struct waste_search *search = context;
    struct hashed_text texts[TEXTS_AT_ONCE];
    size_t hashed = 0;
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        const struct waste_class *class = class_of(search, worker, object->class);
        if (!class)
            return error_no_memory(error);
        if (class->role == WASTE_CHARACTERS) {
            texts[hashed] = hash_text(search, worker, object);
            hashed += texts[hashed].hash != 0;
        }
        if (hashed < TEXTS_AT_ONCE && object + 1 < objects + count)
            continue;
        for (size_t i = 0; i < hashed; i++)
            count_text(search, worker, &texts[i]);
        hashed = 0;
    }
    return true;
}

static struct finding *note_waste(struct retention *retention, const char *what, uint64_t bytes,
                                  const waste_rows *owners) {
    if (bytes < LEAST_NOTED || bytes < retention->report->reachable.bytes / NOTED_PART)
        return &retention->report->findings.discarded;
    struct finding *finding =
        finding_add(&retention->report->findings, FINDING_HEAP_SUSPECT, SEVERITY_NOTE,
                    "%s waste %s", what, share_phrase(retention, bytes));
    finding->weight = bytes;
    for (const struct waste_row *row = owners->items;
         row < owners->items + MIN(owners->count, MOST_EVIDENCE); row++)
        if (row->bytes >= bytes / NOTED_PART)
            finding_add_evidence(finding, "%s: %s%s %s %s waste %s", row->owner,
                                 row->is_estimate ? "about " : "", spell_count(row->count).text,
                                 row->state ?: "duplicate", row->class_name ?: "strings",
                                 spell_size(row->bytes).text);
    return finding;
}

bool report_waste(struct retention *retention) {
    struct dominator_tree *tree = retention->tree;
    struct object_graph *graph = retention->graph;
    struct waste_search search = {retention, tree, .graph = graph};
    struct error *error = retention->error;
    const struct range all = {0, 0};
    bool succeeded = learn_classes(&search) &&
                     (search.marks = work_alloc(&tree->space, tree->index.count, 1, error)) &&
                     graph->operations->visit_objects(graph, all, visit_holders, &search, error) &&
                     make_value_table(&search) &&
                     graph->operations->visit_objects(graph, all, visit_texts, &search, error) &&
                     list_waste(&search);
    work_free(&tree->space, &search.marks);
    work_free(&tree->space, &search.values);
    work_free(&tree->space, &search.copies);
    address_map_clear(&search.classes);
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        free(search.workers[i].classes.items);
    const struct waste_report *waste = &retention->report->waste;
    note_waste(retention, "duplicate strings", waste->duplicates.bytes, &waste->string_owners)
        ->next = "Share one copy of each value where it is read or made, or try "
                 "-XX:+UseStringDeduplication.";
    note_waste(retention, "empty and sparse collections", waste->empty.bytes + waste->sparse.bytes,
               &waste->collection_owners)
        ->next = "Create them only when they get an element, and with the capacity that they need.";
    return succeeded;
}
