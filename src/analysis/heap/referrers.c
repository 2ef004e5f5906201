#include "analysis/heap/referrers.h"

#include <inttypes.h>

struct held_by {
    uint64_t holder;
    struct edge edge;
};

struct listing {
    struct referrers *found;
    ARRAY_OF(struct held_by) edges;
    size_t instances, others;
    bool out_of_memory;
};

void referrers_clear(struct referrers *found) {
    free(found->links.items);
    free(found->roots.items);
    free(found->path.links.items);
}

static void note_edge(void *context, uint64_t holder, struct edge edge) {
    struct listing *listing = context;
    struct held_by held = {holder, edge};
    if (++*(edge.kind == EDGE_CLASS ? &listing->instances : &listing->others) > MAX_REFERRERS)
        listing->found->left_out++;
    else
        listing->out_of_memory |= !ARRAY_APPEND(&listing->edges, &held, 1);
}

static bool note_root(void *context, const struct graph_root *root) {
    struct listing *listing = context;
    struct referrers *found = listing->found;
    const struct graph_root *last =
        found->roots.count ? &found->roots.items[found->roots.count - 1] : NULL;
    if (root->object != found->object.bits ||
        (last && root->thread && last->thread == root->thread && last->kind == root->kind &&
         last->frame == root->frame))
        return true;
    if (found->roots.count == MAX_REFERRERS)
        found->left_out++;
    else
        listing->out_of_memory |= !ARRAY_APPEND(&found->roots, root, 1);
    return true;
}

static int by_holder(const void *left, const void *right) {
    const struct object_link *a = left, *b = right;
    if (a->holder.bits != b->holder.bits)
        return a->holder.bits < b->holder.bits ? -1 : 1;
    return strcmp(a->field ?: "", b->field ?: "") ?: (a->index > b->index) - (a->index < b->index);
}

bool find_referrers(struct object_graph *graph, uint64_t address, struct referrers *found,
                    struct error *error) {
    struct graph_object object;
    if (!graph->operations->read_object(graph, address, &object))
        return error_set(error, ERROR_BAD_INPUT, "no object begins at 0x%016" PRIx64 "; try findpc",
                         address);
    found->object = graph->operations->describe_object(graph, address);
    struct listing listing = {.found = found};
    struct reachability goal = {.object = address};
    struct mark_request request = {
        STRENGTH_DISCOVERED, &goal, 1, note_edge, found->path_only ? 0 : address,
        .context = &listing};
    bool is_marked = mark_reachable(graph, &request, NULL, error);
    AUTO_FREE struct held_by *edges = listing.edges.items;
    if (!is_marked)
        return false;
    found->strength = goal.strength;
    if (goal.strength == STRENGTH_NONE)
        return true;
    if (!found->path_only)
        graph->operations->visit_roots(graph, request.weakest, note_root, &listing);
    for (size_t i = 0; i < listing.edges.count; i++) {
        struct object_link link =
            graph->operations->describe_edge(graph, edges[i].holder, edges[i].edge);
        listing.out_of_memory |= !ARRAY_APPEND(&found->links, &link, 1);
    }
    if (found->links.count)
        qsort(found->links.items, found->links.count, sizeof *found->links.items, by_holder);
    return (!listing.out_of_memory || error_no_memory(error)) &&
           find_shortest_path(graph, goal, &found->path, error);
}
