/* Shortest paths from the roots, found backwards along a dominator tree's links. */
#pragma once

#include "graph/dominators/dominator_tree.h"

struct node_path {
    ARRAY_OF(uint32_t) nodes; /* the first is held by `root`, and the last is the goal */
    const struct graph_root *root;
};

/*
 * A path of strong references, or for a node that has none, of any. It begins at a root, at a class
 * that cannot be unloaded, or unless `avoids_locals` at a local. Of two as short, it takes one from
 * a class. It is empty if there is none. Free its nodes.
 */
bool find_node_path(struct dominator_tree *tree, uint32_t goal, bool avoids_locals,
                    struct node_path *path, struct error *error);

/* The reference from one node of a path to the next. */
struct object_link link_between(const struct dominator_tree *tree, uint32_t from, uint32_t to);
