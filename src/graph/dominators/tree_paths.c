#include "graph/dominators/tree_paths.h"

#define PASSES_ANYWAY 4000000

struct visit {
    uint32_t node, toward; /* the index of the visit that it refers to */
};

struct path_search {
    struct dominator_tree *tree;
    uint32_t goal;
    enum path_start start;
    bool stops_at_roots; /* without a look for a class behind them, as many goals may share one */
    struct visit *queue;
    size_t count, capacity;
    uint64_t *seen;
    struct address_map roots; /* the best of each node */
    struct error *error;
};

/* Users know their static fields best, and a local may be gone in a moment. */
static int obscurity(const struct graph_root *root) {
    return root->kind == ROOT_CLASS        ? 0
           : root->kind == ROOT_JAVA_FRAME ? 2 + root->is_guess
           : root->kind == ROOT_THREAD     ? 1
                                           : 4;
}

static bool list_roots(struct path_search *search) {
    const struct dominator_tree *tree = search->tree;
    for (const struct graph_root *root = tree->roots.items;
         root && root < tree->roots.items + tree->roots.count; root++) {
        uint32_t node = node_at(tree, root->object);
        const struct graph_root *known = address_map_get(&search->roots, node);
        if (node && !(search->start != FROM_ANYWHERE && thread_of_local(tree, root)) &&
            (!known || obscurity(root) < obscurity(known)) &&
            !address_map_put(&search->roots, node, root))
            return error_no_memory(search->error);
    }
    return true;
}

static bool is_local_of(const struct dominator_tree *tree, uint32_t node, uint32_t thread) {
    const struct graph_root *roots;
    for (size_t i = tree->dominators[thread] ? 0 : roots_at(tree, node_address(tree, node), &roots);
         i-- > 0;)
        if (node_at(tree, thread_of_local(tree, &roots[i])) == thread)
            return true;
    return false;
}

/* A way to the goal never leads through what the goal dominates. */
static bool offer(struct path_search *search, uint32_t node, size_t toward) {
    uint64_t bit = (uint64_t)1 << node % 64;
    if (search->count && (!node || search->seen[node / 64] & bit ||
                          node_dominates(search->tree, search->goal, node) ||
                          (search->start != FROM_ANYWHERE &&
                           is_local_of(search->tree, search->queue[toward].node, node))))
        return true;
    search->seen[node / 64] |= bit;
    if (search->count == search->capacity &&
        !work_resize(&search->tree->space, &search->queue,
                     search->capacity += search->capacity + 1024, sizeof *search->queue,
                     search->error))
        return false;
    search->queue[search->count++] = (struct visit){node, (uint32_t)toward};
    return true;
}

static bool offer_referrers(struct path_search *search, size_t index) {
    const struct dominator_tree *tree = search->tree;
    uint32_t node = search->queue[index].node,
             unwanted = node_strength(tree, search->goal) ? 0 : LINK_IS_WEAK;
    size_t first = first_link_to(tree->links, tree->link_count, node), end = first;
    for (; end < tree->link_count && link_target(tree->links[end]) == node; end++)
        if (!((uint32_t)tree->links[end] & unwanted) &&
            !(unwanted && node_strength(tree, link_source(tree->links[end]))) &&
            !offer(search, link_source(tree->links[end]), index))
            return false;
    return end > first || offer(search, tree->dominators[node], index);
}

/* A class counts as near as the object in its field would be as a local. Sets `*found` unless there
 * is no path. */
static bool search_back(struct path_search *search, size_t *found) {
    size_t level = 0, found_level = 0;
    const struct graph_root *best = NULL;
    for (size_t next = 0, level_end = 1; next < search->count; next++) {
        if (next == level_end) {
            level_end = search->count;
            level++;
        }
        if (best && level > found_level + 1)
            break;
        const struct graph_root *root = address_map_get(&search->roots, search->queue[next].node);
        if (root && search->start == FROM_APPLICATION && !root->is_held_by_loader)
            continue;
        if (root && (!best || (obscurity(root) < obscurity(best) &&
                               (level == found_level || root->kind == ROOT_CLASS)))) {
            found_level = best ? found_level : level;
            best = root;
            *found = next;
        }
        if (best && best->kind == ROOT_CLASS)
            break;
        if ((!best || level == found_level) && !(root && search->stops_at_roots) &&
            !offer_referrers(search, next))
            return false;
    }
    return true;
}

static bool begin_search(struct path_search *search) {
    struct dominator_tree *tree = search->tree;
    return work_resize(&tree->space, &search->seen, tree->count / 64 + 1, WORD, search->error) &&
           list_roots(search);
}

static void end_search(struct path_search *search) {
    address_map_clear(&search->roots);
    work_free(&search->tree->space, &search->seen);
    work_free(&search->tree->space, &search->queue);
}

static bool search_for(struct path_search *search, uint32_t goal, struct node_path *path) {
    size_t found = SIZE_MAX;
    while (search->count)
        search->seen[search->queue[--search->count].node / 64] = 0;
    search->goal = goal;
    bool succeeded = offer(search, goal, 0) && search_back(search, &found);
    if (succeeded && found != SIZE_MAX)
        path->root = address_map_get(&search->roots, search->queue[found].node);
    for (size_t at = found; succeeded && at != SIZE_MAX;
         at = at ? search->queue[at].toward : SIZE_MAX)
        succeeded = ARRAY_APPEND(&path->nodes, &search->queue[at].node, 1) ||
                    error_no_memory(search->error);
    return succeeded;
}

bool find_node_path(struct dominator_tree *tree, uint32_t goal, enum path_start start,
                    struct node_path *path, struct error *error) {
    struct path_search search = {tree, goal, start, .error = error};
    *path = (struct node_path){0};
    bool succeeded = begin_search(&search) && search_for(&search, goal, path);
    end_search(&search);
    return succeeded;
}

bool visit_node_paths(struct dominator_tree *tree, const uint32_t *goals, size_t count,
                      path_visitor *visit, void *context, struct error *error) {
    struct path_search search = {tree, .stops_at_roots = true, .error = error};
    struct node_path path = {0};
    uint64_t passed = 0, most = 2 * (uint64_t)tree->count + PASSES_ANYWAY;
    bool succeeded = begin_search(&search);
    for (size_t i = 0; succeeded && i < count; i++, passed += search.count) {
        path.root = NULL;
        path.nodes.count = 0;
        succeeded = passed > most || search_for(&search, goals[i], &path);
        if (succeeded && !path.root)
            succeeded = ARRAY_APPEND(&path.nodes, &goals[i], 1) || error_no_memory(error);
        for (size_t j = 0; succeeded && path.root && j < path.nodes.count; j++)
            succeeded = address_map_put(&search.roots, path.nodes.items[j], path.root) ||
                        error_no_memory(error);
        succeeded = succeeded && visit(context, &path);
    }
    free(path.nodes.items);
    end_search(&search);
    return succeeded;
}

uint32_t referrer_of(const struct dominator_tree *tree, uint32_t node) {
    uint32_t referrer = tree->dominators[node];
    for (size_t i = first_link_to(tree->links, tree->link_count, node);
         i < tree->link_count && link_target(tree->links[i]) == node; i++) {
        uint32_t source = link_source(tree->links[i]);
        if (!source || node_dominates(tree, node, source))
            continue;
        referrer = source;
        if (!((uint32_t)tree->links[i] & LINK_IS_WEAK) &&
            node_strength(tree, source) <= node_strength(tree, node))
            break;
    }
    return referrer;
}

static void keep_best_edge(void *context, const struct edge *edges, size_t count) {
    struct edge *best = context;
    for (const struct edge *edge = edges; edge < edges + count; edge++)
        if (edge->target == best->target &&
            (edge->strength < best->strength ||
             (edge->strength == best->strength && edge->kind < best->kind)))
            *best = *edge;
}

struct edge edge_between(const struct dominator_tree *tree, uint32_t from, uint32_t to) {
    struct object_graph *graph = tree->graph;
    struct graph_object holder;
    struct edge best = {node_address(tree, to), .kind = EDGE_FRAME, .strength = STRENGTH_NONE};
    if (graph->operations->read_object(graph, node_address(tree, from), &holder))
        graph->operations->visit_edges(graph, &holder, keep_best_edge, &best);
    return best;
}

struct object_link link_between(const struct dominator_tree *tree, uint32_t from, uint32_t to) {
    struct edge best = edge_between(tree, from, to);
    /* Without an edge, it is a local of a thread. */
    best.strength = best.strength == STRENGTH_NONE ? STRENGTH_STRONG : best.strength;
    return tree->graph->operations->describe_edge(tree->graph, node_address(tree, from), best);
}
