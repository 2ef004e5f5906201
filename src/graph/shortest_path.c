/* A breadth-first search from the roots. Each queued object links to the one that led to it. */
#include "graph/shortest_path.h"

#include "graph/long_queue.h"

#define FROM_ROOT UINT64_MAX

struct search {
    struct object_graph *graph;
    struct reachability goal;
    struct error *error;
    struct mark_set marks;
    struct long_queue queue;
    uint64_t next, current, bytes; /* the first two are positions in the queue */
    bool is_found, has_failed;     /* if found, the goal is the last in the queue */
    struct queued_object batch[QUEUE_BATCH];

    /* On the way back */
    uint64_t wanted;
    struct edge edge; /* the best so far to that object */
    struct root_path *path;
};

static bool goes_on(const struct search *search) {
    return !search->is_found && !search->has_failed;
}

static inline void enqueue(struct search *search, uint64_t address, uint64_t link) {
    if (!may_mark(search->graph, &search->marks, address))
        return;
    struct mark_block *block = mark_set_block(&search->marks, address);
    if (block && change_mark(block->bits, address, true))
        return;
    search->has_failed = !(
        block ? long_queue_add(&search->queue, (struct queued_object){address, link}, search->error)
              : no_room_for_marks(search->error));
    search->is_found = address == search->goal.object;
}

static bool enqueue_root(void *context, const struct graph_root *root) {
    struct search *search = context;
    if (!root->is_guess || search->goal.is_guess)
        enqueue(search, root->object, FROM_ROOT);
    return goes_on(search);
}

static void enqueue_targets(void *context, const struct edge *edges, size_t count) {
    struct search *search = context;
    for (size_t i = 0; i < count && goes_on(search); i++)
        if (edges[i].strength <= search->goal.strength)
            enqueue(search, edges[i].target, search->current);
}

static bool report_progress(struct search *search) {
    return search->graph->operations->report_progress(search->graph, "Looking for a path",
                                                      search->bytes, search->error);
}

/* Objects at one distance may be taken in any order, and that of their addresses saves reads. */
static bool expand_batch(struct search *search, uint64_t level_end) {
    struct object_graph *graph = search->graph;
    size_t count = MIN(level_end - search->next, QUEUE_BATCH);
    if (!long_queue_get(&search->queue, search->next, count, search->batch, search->error))
        return false;
    for (size_t i = 0; i < count; i++)
        search->batch[i].link = search->next++;
    sort_by_address(search->batch, count, sizeof *search->batch);
    for (size_t i = 0; i < count && goes_on(search); i++) {
        struct graph_object object;
        if (!graph->operations->read_object(graph, search->batch[i].address, &object))
            continue;
        search->current = search->batch[i].link;
        search->bytes += object.size;
        graph->operations->visit_edges(graph, &object, enqueue_targets, search);
    }
    return !search->has_failed && report_progress(search);
}

static bool heap_has_changed(struct search *search) {
    return error_set(search->error, ERROR_BAD_DATA, "the heap has changed during the search");
}

static bool search_from_roots(struct search *search) {
    struct object_graph *graph = search->graph;
    graph->operations->visit_roots(graph, search->goal.strength, enqueue_root, search);
    for (uint64_t level_end = 0; goes_on(search) && search->next < search->queue.count;) {
        level_end = search->next < level_end ? level_end : search->queue.count;
        search->has_failed = !expand_batch(search, level_end);
    }
    return !search->has_failed && (search->is_found || heap_has_changed(search));
}

static void choose_edge(void *context, const struct edge *edges, size_t count) {
    struct search *search = context;
    struct edge *best = &search->edge;
    for (const struct edge *edge = edges; edge < edges + count; edge++)
        if (edge->target == search->wanted &&
            (edge->strength < best->strength ||
             (edge->strength == best->strength && edge->kind < best->kind)))
            *best = *edge;
}

/* A sure and strong root is better than any other for the same object. */
static bool choose_root(void *context, const struct graph_root *root) {
    struct search *search = context;
    if (root->object != search->wanted || (root->is_guess && !search->goal.is_guess))
        return true;
    search->path->root = *root;
    return root->is_guess || root->kind == ROOT_WEAK;
}

static bool retrace(struct search *search) {
    struct object_graph *graph = search->graph;
    struct root_path *path = search->path;
    struct queued_object item;
    struct graph_object holder = {0};
    if (!long_queue_get(&search->queue, search->queue.count - 1, 1, &item, search->error))
        return false;
    for (search->wanted = item.address; item.link != FROM_ROOT; search->wanted = item.address) {
        const struct graph_class *previous_class = holder.class;
        uint64_t previous_offset = search->edge.offset;
        if (!long_queue_get(&search->queue, item.link, 1, &item, search->error) ||
            !report_progress(search))
            return false;
        search->edge.strength = STRENGTH_NONE;
        if (graph->operations->read_object(graph, item.address, &holder))
            graph->operations->visit_edges(graph, &holder, choose_edge, search);
        if (search->edge.strength == STRENGTH_NONE)
            return heap_has_changed(search);
        bool is_last = item.link == FROM_ROOT;
        if (!is_last && path->links.count >= MAX_PATH_LINKS) {
            path->left_out++;
        } else if (!is_last && search->edge.kind == EDGE_FIELD && holder.class == previous_class &&
                   search->edge.offset == previous_offset) {
            path->links.items[path->links.count - 1].repeats++;
        } else {
            struct path_link link = {
                .link = graph->operations->describe_edge(graph, item.address, search->edge)};
            if (!ARRAY_APPEND(&path->links, &link, 1))
                return error_no_memory(search->error);
        }
    }
    graph->operations->visit_roots(graph, search->goal.strength, choose_root, search);
    return path->root.object || heap_has_changed(search);
}

bool find_shortest_path(struct object_graph *graph, struct reachability goal,
                        struct root_path *path, struct error *error) {
    AUTO_FREE struct search *search = calloc(1, sizeof *search);
    if (!search)
        return error_no_memory(error);
    search->graph = graph;
    search->goal = goal;
    search->error = error;
    search->path = path;
    bool succeeded = search_from_roots(search) && retrace(search);
    mark_set_clear(&search->marks);
    long_queue_clear(&search->queue);
    return succeeded;
}
