#include "analysis/heap/synchronizers.h"

#include "analysis/heap/object_search.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"

static int by_owner(const void *left, const void *right) {
    const struct owned_synchronizer *a = left, *b = right;
    if (a->owner != b->owner)
        return a->owner < b->owner ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

bool find_synchronizers(struct jvm_graph *graph, struct synchronizers *found, struct error *error) {
    static const struct object_query QUERY = {.ancestor = OWNABLE_SYNCHRONIZER,
                                              .set_field = SYNCHRONIZER_OWNER};
    struct view *view = graph->walk.view;
    object_hits hits = {0};
    bool succeeded = search_objects(graph, &QUERY, &hits, error);
    for (size_t i = 0; succeeded && i < hits.count; i++) {
        const struct object_hit *hit = &hits.items[i];
        struct owned_synchronizer lock = {
            (uint64_t)number_at(view, object_at(view, hit->address, QUERY.set_field), "tid"),
            hit->address, arena_string(&found->arena, hit->class_name)};
        succeeded = ARRAY_APPEND(&found->owned, &lock, 1) || error_no_memory(error);
    }
    free(hits.items);
    if (found->owned.count)
        qsort(found->owned.items, found->owned.count, sizeof *found->owned.items, by_owner);
    found->is_whole = succeeded && coverage_is_whole(&graph->base.coverage);
    return succeeded;
}

void synchronizers_clear(struct synchronizers *found) {
    free(found->owned.items);
    arena_clear(&found->arena);
}

const struct owned_synchronizer *synchronizers_of(const struct synchronizers *found,
                                                  int64_t java_id, size_t *count) {
    size_t first = 0;
    for (size_t end = found->owned.count; first < end;) {
        size_t middle = (first + end) / 2;
        if (found->owned.items[middle].owner < (uint64_t)java_id)
            first = middle + 1;
        else
            end = middle;
    }
    for (*count = 0; java_id && first + *count < found->owned.count &&
                     found->owned.items[first + *count].owner == (uint64_t)java_id;)
        ++*count;
    return *count ? &found->owned.items[first] : NULL;
}
