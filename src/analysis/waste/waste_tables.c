/*
 * Waste by class and by owner. An owner takes long to find, so of very many objects it is found for
 * a sample, and for all that are large.
 */
#include "analysis/waste/waste.h"

#define MOST_EXAMINED 250000
#define EXAMINED_BEYOND 50000        /* once it is an estimate anyway */
#define SMALLEST_ESTIMATED_PART 1000 /* less rests on too few */
#define RANKS_PER_REPORT (1 << 20)

static const char *const STATES[] = {"empty", "sparse"};

struct owner_table {
    struct address_map by_key;
    ARRAY_OF(struct waste_row *) rows;
    uint64_t stride; /* one in so many is examined */
};

static struct owner_table table_for(uint64_t count) {
    return (struct owner_table){.stride = count > MOST_EXAMINED ? count / EXAMINED_BEYOND : 1};
}

/* Objects that lie side by side follow a pattern, which the sample must not. */
static bool is_sampled(const struct owner_table *table, uint32_t rank) {
    uint64_t hash = rank * 0x9e3779b97f4a7c15;
    return ((hash ^ hash >> 29) * 0xbf58476d1ce4e5b9 >> 32) * table->stride >> 32 == 0;
}

/* `kind` tells apart the rows of one owner. */
static struct waste_row *add_to_owner(struct owner_table *table, const char *owner, uint64_t kind,
                                      uint64_t bytes, uint64_t weight) {
    uint64_t key = (uintptr_t)owner ^ kind << 48;
    struct waste_row *row = address_map_get(&table->by_key, key);
    if (!row && !((row = arena_alloc(&table->by_key.arena, sizeof *row)) &&
                  address_map_put(&table->by_key, key, row) && ARRAY_APPEND(&table->rows, &row, 1)))
        return NULL;
    row->owner = owner;
    row->count += weight;
    row->bytes += weight * bytes;
    row->is_estimate |= weight > 1;
    return row;
}

struct owner_search {
    struct waste_search *search;
    struct owner_table strings, collections;
    struct address_map values; /* the rows of the worst, by tag */
};

static bool add_copy(struct owner_search *owners, const struct graph_object *array, uint32_t rank,
                     uint64_t weight) {
    struct waste_search *search = owners->search;
    /* This comes first, while the array is the object that was read last. */
    struct waste_row *value = address_map_get(&owners->values, tag_of_text(search, array, rank));
    const char *owner =
        owner_of(search->retention, string_of(search->tree, search->tree->nodes[rank]));
    struct waste_row *row =
        add_to_owner(&owners->strings, owner, 0, array->size + search->string_size, weight);
    /* Of a value's owners, it names the one that has had the most waste. */
    const struct waste_row *named =
        value ? address_map_get(&owners->strings.by_key, (uintptr_t)value->owner) : NULL;
    if (row && value && (!named || named->bytes < row->bytes))
        value->owner = owner;
    return row;
}

static bool add_collection(struct owner_search *owners, const struct graph_object *object,
                           uint32_t node, uint64_t weight) {
    struct waste_search *search = owners->search;
    const struct waste_class *class = address_map_get(&search->classes, object->class->id);
    bool is_sparse;
    uint64_t bytes = collection_waste(search, class, object, node, &is_sparse);
    struct waste_row *row = add_to_owner(&owners->collections, owner_of(search->retention, node),
                                         2 * class->number + is_sparse, bytes, weight);
    if (row && !row->state) {
        row->state = STATES[is_sparse];
        row->class_name = source_name(search->retention, class->class->name);
    }
    return row;
}

static bool examine(struct owner_search *owners, uint32_t rank) {
    struct waste_search *search = owners->search;
    const struct dominator_tree *tree = search->tree;
    enum waste_mark mark = search->marks[rank] & ~MARK_IS_LARGE;
    const struct owner_table *table =
        mark == MARK_COLLECTION ? &owners->collections : &owners->strings;
    bool is_large = search->marks[rank] & MARK_IS_LARGE;
    struct graph_object object;
    if ((!is_large && !is_sampled(table, rank)) ||
        !search->graph->operations->read_object(search->graph, address_of_rank(&tree->index, rank),
                                                &object))
        return true;
    uint64_t weight = is_large ? 1 : table->stride;
    return mark == MARK_COLLECTION ? add_collection(owners, &object, tree->nodes[rank], weight)
                                   : add_copy(owners, &object, rank, weight);
}

static int compare_rows(const void *left, const void *right) {
    const struct waste_row *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes)
               ?: strcmp(a->owner ?: "", b->owner ?: "")
               ?: strcmp(a->class_name ?: "", b->class_name ?: "");
}

static void keep_worst(waste_rows *rows, size_t top) {
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_rows);
    rows->count = MIN(rows->count, top);
}

static bool end_table(struct retention *retention, struct owner_table *table, waste_rows *rows) {
    bool succeeded = true;
    uint64_t total = 0;
    for (size_t i = 0; i < table->rows.count; i++)
        total += table->rows.items[i]->bytes;
    for (size_t i = 0; succeeded && i < table->rows.count; i++) {
        const struct waste_row *row = table->rows.items[i];
        if (!row->is_estimate || row->bytes >= total / SMALLEST_ESTIMATED_PART)
            succeeded = ARENA_APPEND(retention->arena, rows, *row);
    }
    keep_worst(rows, retention->top);
    address_map_clear(&table->by_key);
    free(table->rows.items);
    return succeeded;
}

static bool add_class(struct retention *retention, const struct waste_class *class,
                      bool is_sparse) {
    struct waste_report *waste = &retention->report->waste;
    struct waste_row row = {.class_name = source_name(retention, class->class->name),
                            .state = STATES[is_sparse]},
                     *total = is_sparse ? &waste->sparse : &waste->empty;
    for (size_t i = 0; i < GRAPH_WORKERS; i++) {
        row.count += class->wasted[i].by_state[is_sparse].objects;
        row.bytes += class->wasted[i].by_state[is_sparse].bytes;
    }
    total->count += row.count;
    total->bytes += row.bytes;
    return !row.count || ARENA_APPEND(retention->arena, &waste->classes, row);
}

static bool sum_up(struct waste_search *search) {
    struct waste_report *waste = &search->retention->report->waste;
    for (size_t i = 0; i < GRAPH_WORKERS; i++) {
        waste->duplicates.count += search->workers[i].copies.objects;
        waste->duplicates.bytes += search->workers[i].copies.bytes;
    }
    for (size_t i = 0; i < search->tree->classes.count; i++) {
        const struct graph_class *known = search->tree->classes.items[i];
        const struct waste_class *class =
            known ? address_map_get(&search->classes, known->id) : NULL;
        if (class && !(add_class(search->retention, class, false) &&
                       add_class(search->retention, class, true)))
            return false;
    }
    keep_worst(&waste->classes, search->retention->top);
    return true;
}

bool list_waste(struct waste_search *search) {
    struct retention *retention = search->retention;
    struct waste_report *waste = &retention->report->waste;
    struct owner_search owners = {.search = search};
    bool has_memory = sum_up(search) && list_values(search, &owners.values), goes_on = true;
    owners.strings = table_for(waste->duplicates.count);
    owners.collections = table_for(waste->empty.count + waste->sparse.count);
    uint64_t count = search->tree->index.count;
    for (uint32_t rank = 0; has_memory && goes_on && rank < count; rank++) {
        if (search->marks[rank] >= MARK_COPY)
            has_memory = examine(&owners, rank);
        if (rank % RANKS_PER_REPORT == 0)
            goes_on = search->graph->operations->report_progress(
                search->graph, "Looking for waste",
                (uint64_t)((double)search->graph->coverage.total * rank / (double)count),
                retention->error);
    }
    has_memory &= end_table(retention, &owners.strings, &waste->string_owners);
    has_memory &= end_table(retention, &owners.collections, &waste->collection_owners);
    address_map_clear(&owners.values);
    return goes_on && (has_memory || error_no_memory(retention->error));
}
