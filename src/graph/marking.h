/* Finds the objects that the roots lead to, and how strongly. */
#pragma once

#include "graph/graph.h"
#include "graph/mark_set.h"

/* Of an object's strongest path. Among paths of one strength, one from a sure root is preferred. */
struct reachability {
    uint64_t object;
    enum strength strength;
    bool is_guess; /* its root is */
};

/* The round from the sure roots, which is nearly all the work. */
struct first_round {
    struct mark_set *starts, *marks; /* `starts` may be changed */
    enum strength followed, weakest;
    struct mark_set *put_aside; /* by strength, for the edges from past `followed` to `weakest` */
};

struct mark_request {
    enum strength weakest; /* of the roots and the edges that count */
    /* Optional. Set each one's `object`, and marking sets the rest. */
    struct reachability *goals;
    size_t goal_count;
    /* Optional. It is called for each edge from a marked object to `watched`, if that is not 0. */
    void (*note_edge)(void *context, uint64_t holder, struct edge edge);
    uint64_t watched;
    void *context;
    /* Optional, and not with `note_edge`. */
    bool (*run_first_round)(void *context, const struct first_round *round, struct error *error);
};

/* `marks` starts empty, and must be cleared even if this fails. Pass NULL to keep none. */
bool mark_reachable(struct object_graph *graph, const struct mark_request *request,
                    struct mark_set *marks, struct error *error);

/* Damage must not cost a block of marks for each wild reference. */
static inline bool may_mark(struct object_graph *graph, const struct mark_set *marks,
                            uint64_t address) {
    return address % WORD == 0 &&
           (mark_set_is_near(marks, address) || graph->operations->may_hold(graph, address));
}
