/* It reads each reachable object once, from the heap itself, so the tree's own edges take no room.
 */
#include "graph/dominators/tree_builder.h"

#define EDGES_AT_ONCE 256

/* An edge to an object that had no number when it was met. */
struct step {
    uint64_t address;
    uint32_t rank, source;
};

struct local {
    uint64_t thread, object;
};

struct search {
    struct tree_builder *builder;
    struct dominator_tree *tree;
    struct step *steps; /* a stack */
    size_t depth, capacity;
    uint32_t node;                 /* whose edges are being visited */
    ARRAY_OF(struct local) locals; /* by thread */
    node_link
        recent[1024]; /* to ranks, since an array may have millions of the same few elements */
    bool has_failed;
};

static bool make_room(struct search *search, size_t count) {
    if (search->depth + count <= search->capacity)
        return true;
    search->capacity += search->capacity / 2 + count;
    search->has_failed |= !work_resize(&search->tree->space, &search->steps, search->capacity,
                                       sizeof *search->steps, search->builder->error);
    return !search->has_failed;
}

/* No path needs an edge to a root, and nearly every object has one: to a class of the JDK. */
static inline void follow(struct search *search, const struct edge *edge, uint32_t rank) {
    struct tree_builder *builder = search->builder;
    uint32_t target = search->tree->nodes[rank], source = search->node;
    if (target & IS_ROOT || target == source)
        return;
    if (edge->strength != STRENGTH_STRONG) {
        builder->strengths[source].referent = edge->strength & 0xf;
        source |= LINK_IS_WEAK;
    }
    node_link *recent = &search->recent[rank % COUNT_OF(search->recent)];
    if (*recent == ((node_link)rank << 32 | source))
        return;
    *recent = (node_link)rank << 32 | source;
    if (target)
        search->has_failed |= !add_link(builder, target, source);
    else
        search->steps[search->depth++] = (struct step){edge->target, rank, source};
}

/* In two loops, so that the cache misses of a large array's edges overlap. */
static void visit_edges(void *context, const struct edge *edges, size_t count) {
    struct search *search = context;
    struct dominator_tree *tree = search->tree;
    uint32_t ranks[EDGES_AT_ONCE];
    for (size_t part;
         count && !search->has_failed && make_room(search, part = MIN(count, EDGES_AT_ONCE));
         edges += part, count -= part) {
        for (size_t i = 0; i < part; i++) {
            ranks[i] = rank_of_address(&tree->index, edges[i].target);
            __builtin_prefetch(&tree->nodes[ranks[i]]);
        }
        for (size_t i = 0; i < part && !search->has_failed; i++) {
            if (edges[i].strength == STRENGTH_DISCOVERED)
                continue;
            if (ranks[i] == NO_RANK)
                tree->graph->coverage.lost_references++;
            else
                follow(search, &edges[i], ranks[i]);
        }
    }
}

static void visit_locals(struct search *search, uint64_t thread) {
    const struct local *items = search->locals.items;
    const struct local *last = find_at_or_before(items, search->locals.count, sizeof *last, thread);
    for (size_t i = last ? (size_t)(last - items) + 1 : 0; i-- > 0 && items[i].thread == thread;)
        visit_edges(search, &(struct edge){items[i].object, .kind = EDGE_FRAME}, 1);
}

static bool add_roots(struct search *search) {
    struct dominator_tree *tree = search->tree;
    for (size_t i = 0; i < tree->roots.count && make_room(search, 1); i++) {
        const struct graph_root *root = &tree->roots.items[i];
        struct local local = {thread_of_local(tree, root), root->object};
        uint32_t rank = rank_of_address(&tree->index, root->object);
        tree->graph->coverage.lost_references += rank == NO_RANK && !root->is_guess;
        if (rank == NO_RANK || root->is_held_by_loader)
            continue;
        if (local.thread && !ARRAY_APPEND(&search->locals, &local, 1))
            return error_no_memory(search->builder->error);
        if (!local.thread && !tree->nodes[rank]) {
            tree->nodes[rank] = IS_ROOT;
            search->steps[search->depth++] = (struct step){root->object, rank, 0};
        }
    }
    sort_by_address(search->locals.items, search->locals.count, sizeof(struct local));
    return !search->has_failed;
}

static bool take_steps(struct search *search) {
    enum { AHEAD = 12 };
    struct tree_builder *builder = search->builder;
    struct dominator_tree *tree = search->tree;
    struct object_graph *graph = tree->graph;
    const struct graph_operations *operations = graph->operations;
    while (search->depth && !search->has_failed) {
        struct step step = search->steps[--search->depth];
        struct graph_object object;
        uint32_t *number = &tree->nodes[step.rank];
        if (search->depth >= AHEAD)
            __builtin_prefetch(&tree->nodes[search->steps[search->depth - AHEAD].rank]);
        if (*number & ~IS_ROOT) {
            search->has_failed = !add_link(builder, *number, step.source);
            continue;
        }
        *number |= search->node = tree->count++;
        builder->parents[search->node] = step.source;
        if (operations->read_object(graph, step.address, &object))
            operations->visit_edges(graph, &object, visit_edges, search);
        else
            graph->coverage.lost_references++;
        if (!step.source)
            visit_locals(search, step.address);
        search->has_failed |=
            !building_goes_on(builder, "Following the references", search->node, tree->index.count);
    }
    return !search->has_failed;
}

bool search_in_depth(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct search search = {builder, .tree = tree};
    tree->count = 1;
    bool succeeded = add_roots(&search) && take_steps(&search);
    free(search.locals.items);
    work_free(&tree->space, &search.steps);
    for (size_t i = 0; succeeded && i < tree->roots.count; i++) {
        uint32_t rank = rank_of_address(&tree->index, tree->roots.items[i].object);
        if (rank != NO_RANK)
            tree->nodes[rank] &= ~IS_ROOT;
    }
    return succeeded;
}
