#include "analysis/heap/loader_stats.h"

#include "analysis/heap/object_search.h"
#include "graph/jvm/parallel_marking.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/objects/objects.h"

uint64_t class_metadata_bytes(struct view *view, uint64_t klass) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t pool = view_pointer(view, klass, field->class_pool);
    struct class_members methods = class_members(view, klass, field->class_methods);
    uint64_t bytes = class_oop_maps(view->layout, &view->memory, klass).end - klass +
                     view->layout->size.constant_pool +
                     view_pointer(view, pool, field->pool_length) * WORD;
    for (uint64_t i = 0; i < methods.count; i++) {
        uint64_t constant_part =
            view_pointer(view, class_member(view, methods, i), field->method_constant_part);
        bytes += class_tail_layout_of(view->layout)->method_header.place +
                 view_pointer(view, constant_part, field->constant_method_words) * WORD;
    }
    return bytes;
}

static int by_object(const void *key, const void *row) {
    uint64_t a = *(const uint64_t *)key, b = ((const struct loader_stat *)row)->object;
    return (a > b) - (a < b);
}

static bool add_classes(struct jvm_graph *graph, loader_stat_list *rows, struct error *error) {
    struct view *view = graph->walk.view;
    struct loaded_classes classes;
    if (!loaded_classes_list(view, &classes, error))
        return false;
    for (size_t i = 0; i < classes.count; i++) {
        if (classes.items[i].kind == CLASS_ARRAY)
            continue;
        uint64_t loader = class_loader_object(view, classes.items[i].address);
        struct loader_stat *row =
            bsearch(&loader, rows->items, rows->count, sizeof *row, by_object);
        if (row) {
            row->classes++;
            row->bytes += class_metadata_bytes(view, classes.items[i].address);
        }
    }
    return true;
}

/* The first row is the boot loader's, which is no object. */
static bool add_strengths(struct jvm_graph *graph, loader_stat_list *rows, struct error *error) {
    AUTO_FREE struct reachability *goals = calloc(rows->count, sizeof *goals);
    if (!goals)
        return error_no_memory(error);
    for (size_t i = 1; i < rows->count; i++)
        goals[i].object = rows->items[i].object;
    struct mark_request request = {WEAKEST_ALIVE, goals + 1, rows->count - 1, .context = graph,
                                   .run_first_round = mark_in_parallel};
    bool succeeded = mark_reachable(&graph->base, &request, NULL, error);
    for (size_t i = 1; i < rows->count; i++)
        rows->items[i].strength = goals[i].strength;
    return succeeded;
}

bool read_loader_stats(struct jvm_graph *graph, struct loader_stats *stats, struct error *error) {
    loader_stat_list *rows = &stats->rows;
    struct view *view = graph->walk.view;
    /* A subclass may have a field of the same name. */
    struct java_field parent =
        class_field(view, boot_class_named(view, "java/lang/ClassLoader"), "parent");
    object_hits hits = {0};
    struct loader_stat row = {.strength = STRENGTH_STRONG};
    bool succeeded =
        layout_lacks_nothing(class_tail_layout_of(view->layout)->missing, "classes' sizes",
                             error) &&
        search_objects(graph, &(struct object_query){.ancestor = "java/lang/ClassLoader"}, &hits,
                       error) &&
        (ARRAY_APPEND(rows, &row, 1) || error_no_memory(error));
    for (size_t i = 0; succeeded && i < hits.count; i++) {
        const struct object_hit *hit = &hits.items[i];
        row = (struct loader_stat){hit->address, object_in_field(view, hit->address, parent),
                                   hit->klass, .class_name = hit->class_name};
        succeeded = ARRAY_APPEND(rows, &row, 1) || error_no_memory(error);
    }
    free(hits.items);
    return succeeded && add_classes(graph, rows, error) && add_strengths(graph, rows, error);
}

static int compare_class_names(const void *left, const void *right) {
    const struct loader_stat *a = left, *b = right;
    return strcmp(a->object ? a->class_name : "", b->object ? b->class_name : "");
}

static int compare_sums(const void *left, const void *right) {
    const struct loader_class_sum *a = left, *b = right;
    return (a->bytes < b->bytes) - (a->bytes > b->bytes)
               ?: strcmp(a->class_name ?: "", b->class_name ?: "");
}

bool sum_loader_stats(struct loader_stats *stats, struct error *error) {
    struct loader_stat *rows = stats->rows.items;
    struct loader_class_sum *sum = NULL;
    if (!stats->rows.count)
        return true;
    qsort(rows, stats->rows.count, sizeof *rows, compare_class_names);
    for (const struct loader_stat *row = rows; row < rows + stats->rows.count; row++) {
        if ((!sum || compare_class_names(row - 1, row)) && !(sum = ARRAY_PUSH(&stats->sums)))
            return error_no_memory(error);
        sum->class_name = row->object ? row->class_name : NULL;
        sum->loaders++;
        sum->alive += row->strength <= WEAKEST_ALIVE;
        sum->classes += row->classes;
        sum->bytes += row->bytes;
    }
    qsort(stats->sums.items, stats->sums.count, sizeof *sum, compare_sums);
    return true;
}
