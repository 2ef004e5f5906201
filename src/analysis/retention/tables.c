/*
 * Retained sizes by class and by loader. Each is the sum over those of its objects that no other of
 * them retains. In preorder, that is any that lies beyond the end of the last such.
 */
#include "analysis/retention/retention.h"

struct sum {
    uint64_t instances, shallow, retained;
    uint32_t covered_until;
};

static inline void add_to_sum(const struct dominator_tree *tree, struct sum *sum, uint32_t node) {
    sum->instances++;
    sum->shallow += node_shallow(tree, node);
    if (node < sum->covered_until)
        return;
    sum->retained += node_retained(tree, node);
    sum->covered_until = node_end(tree, node);
}

static int compare_classes(const void *left, const void *right) {
    const struct class_row *a = left, *b = right;
    return (a->retained < b->retained) - (a->retained > b->retained) ?: strcmp(a->name, b->name);
}

bool list_classes(struct retention *retention, uint32_t node, struct class_row **rows,
                  size_t *count) {
    const struct dominator_tree *tree = retention->tree;
    AUTO_FREE struct sum *sums = calloc(tree->classes.count, sizeof *sums);
    if (!sums)
        return error_no_memory(retention->error);
    size_t used = 0;
    for (uint32_t at = node ?: 1, end = node_end(tree, node); at < end; at++) {
        used += !sums[node_class_number(tree, at)].instances;
        add_to_sum(tree, &sums[node_class_number(tree, at)], at);
    }
    if (!(*rows = arena_array(retention->arena, used, sizeof **rows)))
        return error_no_memory(retention->error);
    for (size_t i = 0; i < tree->classes.count; i++)
        if (sums[i].instances)
            (*rows)[(*count)++] = (struct class_row){
                source_name(retention, tree->classes.items[i]->name), tree->classes.items[i],
                sums[i].instances, sums[i].shallow, sums[i].retained};
    qsort(*rows, *count, sizeof **rows, compare_classes);
    return true;
}

struct loader_sum {
    struct sum sum;
    uint64_t address, classes;
};

struct loader_sums {
    struct retention *retention;
    struct address_map by_address;
    ARRAY_OF(struct loader_sum *) all;
};

/* NULL without memory. */
static struct loader_sum *sum_of_loader(struct loader_sums *sums, uint64_t address) {
    struct loader_sum *sum = address_map_get(&sums->by_address, address);
    if (sum || !(sum = arena_alloc(&sums->by_address.arena, sizeof *sum)))
        return sum;
    sum->address = address;
    return address_map_put(&sums->by_address, address, sum) && ARRAY_APPEND(&sums->all, &sum, 1)
               ? sum
               : NULL;
}

/* A class belongs to its loader, and a loader to itself. */
static bool sum_by_loader(struct loader_sums *sums) {
    const struct dominator_tree *tree = sums->retention->tree;
    struct object_graph *graph = tree->graph;
    const struct graph_operations *operations = graph->operations;
    AUTO_FREE struct {
        struct loader_sum *sum;
        bool is_class, is_loader;
    } *classes = calloc(tree->classes.count, sizeof *classes);
    for (uint32_t node = 1; classes && node < tree->count; node++) {
        typeof(classes) class = &classes[node_class_number(tree, node)];
        if (!class->sum)
            *class = (typeof(*class)){
                sum_of_loader(sums,
                              operations->loader_of(
                                  graph, operations->class_object(graph, node_class(tree, node)))),
                is_of_class(tree, node, "java/lang/Class"),
                node_extends(tree, node, "java/lang/ClassLoader")};
        struct loader_sum *sum =
            class->is_class
                ? sum_of_loader(sums, operations->loader_of(graph, node_address(tree, node)))
            : class->is_loader ? sum_of_loader(sums, node_address(tree, node))
                               : class->sum;
        if (!sum)
            return false;
        add_to_sum(tree, &sum->sum, node);
        sum->classes += class->is_class;
        sum->sum.instances -= class->is_class || class->is_loader;
    }
    return classes != NULL;
}

static int compare_loaders(const void *left, const void *right) {
    const struct loader_row *a = left, *b = right;
    return (a->retained < b->retained) - (a->retained > b->retained)
               ?: (a->address > b->address) - (a->address < b->address);
}

bool list_loaders(struct retention *retention) {
    struct loader_sums sums = {.retention = retention};
    typeof(retention->report->loaders) *rows = &retention->report->loaders;
    bool succeeded = sum_by_loader(&sums);
    for (size_t i = 0; succeeded && i < sums.all.count; i++) {
        const struct loader_sum *sum = sums.all.items[i];
        uint32_t node = node_at(retention->tree, sum->address);
        struct loader_row row = {
            node           ? source_name(retention, node_class(retention->tree, node)->name)
            : sum->address ? "<unknown>"
                           : NULL,
            shown_address(retention->tree, sum->address), sum->classes, sum->sum.instances,
            sum->sum.retained};
        succeeded = !row.retained || ARENA_APPEND(retention->arena, rows, row);
    }
    if (rows->count)
        qsort(rows->items, rows->count, sizeof *rows->items, compare_loaders);
    address_map_clear(&sums.by_address);
    free(sums.all.items);
    return succeeded || error_no_memory(retention->error);
}
