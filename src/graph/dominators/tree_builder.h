/* The steps that build a dominator tree. Until the last, nodes have the numbers of a search in
 * depth. */
#pragma once

#include "graph/dominators/dominator_tree.h"

/* In `tree->nodes`, until the end of the search. */
#define IS_ROOT ((uint32_t)1 << 31)

/* A node's byte in `strengths`. */
struct node_strengths {
    uint8_t own : 4;      /* by its strongest path */
    uint8_t referent : 4; /* of its links that are weak */
};

struct tree_builder {
    struct dominator_tree *tree;
    struct error *error;
    uint32_t *parents; /* in the search's tree, with LINK_IS_WEAK */
    struct node_strengths *strengths;
    size_t link_capacity;
    size_t sorted_links; /* the first so many, which are those that the search did not follow */
};

/* Each is false with the error set. */

/* search.c: numbers the reachable objects, and lists the links that are not in the search's tree.
 */
bool search_in_depth(struct tree_builder *builder);

/* strengths.c */
bool find_strengths(struct tree_builder *builder);

/* lengauer_tarjan.c: sets `tree->dominators`, and uses up the parents. */
bool find_dominators(struct tree_builder *builder);

/* links.c */

bool grow_links(struct tree_builder *builder);

static inline bool add_link(struct tree_builder *builder, uint32_t target, uint32_t source) {
    struct dominator_tree *tree = builder->tree;
    if (tree->link_count == builder->link_capacity && !grow_links(builder))
        return false;
    tree->links[tree->link_count++] = (node_link)target << 32 | source;
    return true;
}

/* By their upper halves, which are below `tree->count`. It may move them. */
bool sort_links(struct tree_builder *builder, node_link **links, size_t count);

/* Shows the progress now and then. False once the user has asked to stop. */
static inline bool building_goes_on(struct tree_builder *builder, const char *phase, uint64_t done,
                                    uint64_t total) {
    struct object_graph *graph = builder->tree->graph;
    return done % (1 << 16) ||
           graph->operations->report_progress(
               graph, phase,
               (uint64_t)((double)graph->coverage.total * (double)done / (double)(total + 1)),
               builder->error);
}
