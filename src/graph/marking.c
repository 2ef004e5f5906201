/*
 * The work list is a second set of bits, drained a block at a time. That bounds its memory, and
 * keeps the reads close together.
 *
 * There is a round for each strength from sure roots, and then one from guessed roots. What a round
 * may not follow is put aside for the first that may.
 */
#include "graph/marking.h"

#define NEAR_BYTES (4 * KIB)
#define MOST_NEAR 512
#define OBJECTS_PER_REPORT 65536

struct marker {
    struct object_graph *graph;
    struct mark_request request;
    struct mark_set *marks, own_marks;
    struct mark_set put_aside[2][STRENGTH_NONE]; /* by whether it is a guess, and by strength */
    enum strength followed;                      /* the weakest edge of this round */
    bool is_guess;
    ARRAY_OF(struct mark_block *) queue; /* those with pending bits, from `next_in_queue` on */
    size_t next_in_queue;
    uint64_t near[MOST_NEAR]; /* pending too, and in the page that has just been read */
    size_t near_count;
    struct graph_object current;
    uint64_t objects, bytes;
    bool out_of_memory;
};

static bool enqueue(struct marker *marker, struct mark_block *block, uint64_t address) {
    if (!block->pending && ARRAY_APPEND(&marker->queue, &block, 1))
        block->pending = mark_set_borrow(marker->marks);
    if (block->pending)
        change_mark(block->pending->bits, address, true);
    return block->pending;
}

static inline void mark(struct marker *marker, uint64_t address) {
    struct mark_block *block = mark_set_block(marker->marks, address);
    if (block && change_mark(block->bits, address, true))
        return;
    if (block && address / NEAR_BYTES == marker->current.address / NEAR_BYTES &&
        marker->near_count < MOST_NEAR)
        marker->near[marker->near_count++] = address;
    else
        marker->out_of_memory |= !block || !enqueue(marker, block, address);
}

static void put_aside(struct marker *marker, uint64_t address, enum strength strength,
                      bool is_guess) {
    if (strength > marker->request.weakest || mark_set_has(marker->marks, address))
        return;
    struct mark_block *block = mark_set_block(&marker->put_aside[is_guess][strength], address);
    if (block)
        change_mark(block->bits, address, true);
    marker->out_of_memory |= !block;
}

/* A wrong guess leads to the dead, whose references lead nowhere. */
static void count_lost(struct marker *marker) {
    marker->graph->coverage.lost_references += !marker->is_guess;
}

static void follow(void *context, const struct edge *edges, size_t count) {
    struct marker *marker = context;
    const struct mark_request *request = &marker->request;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        if (edge->target == request->watched)
            request->note_edge(request->context, marker->current.address, *edge);
        if (!may_mark(marker->graph, marker->marks, edge->target))
            count_lost(marker);
        else if (edge->strength <= marker->followed)
            mark(marker, edge->target);
        else
            put_aside(marker, edge->target, edge->strength, marker->is_guess);
    }
}

static void scan_object(struct marker *marker, uint64_t address) {
    struct object_graph *graph = marker->graph;
    if (graph->operations->read_object(graph, address, &marker->current)) {
        marker->objects++;
        marker->bytes += marker->current.size;
        graph->operations->visit_edges(graph, &marker->current, follow, marker);
        return;
    }
    struct mark_block *block = mark_set_block(marker->marks, address);
    change_mark(block->bits, address, false);
    count_lost(marker);
}

static void scan_block(struct marker *marker, struct mark_block *block) {
    struct range range = {block->begin, block->begin + MARK_BLOCK_BYTES};
    for (uint64_t at; (at = first_mark(block->pending->bits, range)) < range.end;) {
        for (; at < range.end;
             at = first_mark(block->pending->bits, (struct range){at, range.end})) {
            change_mark(block->pending->bits, at, false);
            scan_object(marker, at);
            while (marker->near_count)
                scan_object(marker, marker->near[--marker->near_count]);
        }
    }
    mark_set_give_back(marker->marks, block->pending);
    block->pending = NULL;
}

static bool drain(struct marker *marker, struct error *error) {
    struct object_graph *graph = marker->graph;
    for (uint64_t next_report = 0;
         marker->next_in_queue < marker->queue.count && !marker->out_of_memory;) {
        scan_block(marker, marker->queue.items[marker->next_in_queue++]);
        if (marker->next_in_queue > marker->queue.count / 2) {
            marker->queue.count -= marker->next_in_queue;
            memmove(marker->queue.items, marker->queue.items + marker->next_in_queue,
                    marker->queue.count * sizeof(void *));
            marker->next_in_queue = 0;
        }
        if (marker->objects < next_report)
            continue;
        next_report = marker->objects + OBJECTS_PER_REPORT;
        if (!graph->operations->report_progress(graph, "Following references", marker->bytes,
                                                error))
            return false;
    }
    marker->current.address = 0;
    return !marker->out_of_memory || no_room_for_marks(error);
}

/* A guess, or one of the VM's weak references, may lead to no object, and that is no damage. */
static bool is_doubtful(enum strength strength, bool is_guess) {
    return is_guess || strength == root_strength(ROOT_WEAK);
}

static bool take_root(void *context, const struct graph_root *root) {
    struct marker *marker = context;
    enum strength strength = root_strength(root->kind);
    bool is_sure = !is_doubtful(strength, root->is_guess);
    if (!may_mark(marker->graph, marker->marks, root->object))
        marker->graph->coverage.lost_references += is_sure;
    else if (is_sure && !marker->request.run_first_round)
        mark(marker, root->object);
    else
        put_aside(marker, root->object, strength, root->is_guess);
    return !marker->out_of_memory;
}

static bool mark_round(struct marker *marker, enum strength strength, bool is_guess,
                       struct error *error) {
    struct object_graph *graph = marker->graph;
    const struct mark_request *request = &marker->request;
    struct mark_set *starts = &marker->put_aside[is_guess][strength];
    /* Only a goal needs the strengths told apart. */
    marker->followed = request->goal_count ? strength : request->weakest;
    marker->is_guess = is_guess;
    if (request->run_first_round && strength == STRENGTH_STRONG && !is_guess) {
        struct first_round round = {starts, marker->marks, marker->followed, request->weakest,
                                    marker->put_aside[false]};
        return marker->out_of_memory ? no_room_for_marks(error)
                                     : request->run_first_round(request->context, &round, error);
    }
    for (size_t i = 0; i < starts->blocks.count; i++) {
        const struct mark_block *block = starts->blocks.items[i];
        struct range range = {block->begin, block->begin + MARK_BLOCK_BYTES};
        for (; (range.begin = first_mark(block->bits, range)) < range.end; range.begin += WORD)
            if (!mark_set_has(marker->marks, range.begin) &&
                (!is_doubtful(strength, is_guess) ||
                 graph->operations->read_object(graph, range.begin, &(struct graph_object){0})))
                mark(marker, range.begin);
    }
    return drain(marker, error);
}

static bool run_round(struct marker *marker, enum strength strength, bool is_guess,
                      struct error *error) {
    const struct mark_request *request = &marker->request;
    if (!mark_round(marker, strength, is_guess, error))
        return false;
    for (size_t i = 0; i < request->goal_count; i++) {
        struct reachability *goal = &request->goals[i];
        if (goal->strength == STRENGTH_NONE && mark_set_has(marker->marks, goal->object))
            *goal = (struct reachability){goal->object, strength, is_guess};
    }
    return true;
}

bool mark_reachable(struct object_graph *graph, const struct mark_request *request,
                    struct mark_set *marks, struct error *error) {
    AUTO_FREE struct marker *marker = calloc(1, sizeof *marker);
    if (!marker)
        return error_no_memory(error);
    marker->graph = graph;
    marker->request = *request;
    marker->marks = marks ?: &marker->own_marks;
    for (size_t i = 0; i < request->goal_count; i++)
        request->goals[i] = (struct reachability){request->goals[i].object, STRENGTH_NONE, false};
    graph->operations->visit_roots(graph, request->weakest, take_root, marker);
    bool succeeded = true;
    for (enum strength strength = STRENGTH_STRONG; strength <= request->weakest; strength++)
        for (int is_guess = 0; is_guess < 2; is_guess++) {
            succeeded = succeeded && run_round(marker, strength, is_guess, error);
            mark_set_clear(&marker->put_aside[is_guess][strength]);
        }
    mark_set_clear(&marker->own_marks);
    free(marker->queue.items);
    return succeeded;
}
