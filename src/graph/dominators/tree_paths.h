/* Shortest paths from the roots, found backwards along a dominator tree's links. */
#pragma once

#include "graph/dominators/dominator_tree.h"

struct node_path {
    ARRAY_OF(uint32_t) nodes; /* the first is held by `root`, and the last is the goal */
    const struct graph_root *root;
};

enum path_start {
    FROM_ANYWHERE, /* a root, a class that cannot be unloaded, or a local */
    FROM_NO_LOCAL,
    FROM_APPLICATION, /* such a class that is not the boot loader's, and through no other root */
};

/*
 * A path of strong references, or for a node that has none, of any. Of two as short, it takes one
 * from a class. It is empty if there is none. Free its nodes.
 */
bool find_node_path(struct dominator_tree *tree, uint32_t goal, enum path_start start,
                    struct node_path *path, struct error *error);

/* False, with the error set, ends the search. */
typedef bool path_visitor(void *context, const struct node_path *path);

/*
 * Finds a strong path to each goal, in a time that is linear in all. A path may begin at a node of
 * an earlier one, whose root it then has. Once the search has passed too many nodes, the paths to
 * the remaining goals have no root, and only the goal.
 */
bool visit_node_paths(struct dominator_tree *tree, const uint32_t *goals, size_t count,
                      path_visitor *visit, void *context, struct error *error);

/* One of those that refer to a node, strongly if any does. It is 0 if a root alone holds it. */
uint32_t referrer_of(const struct dominator_tree *tree, uint32_t node);

/* The most telling one. Its strength is STRENGTH_NONE if there is none. */
struct edge edge_between(const struct dominator_tree *tree, uint32_t from, uint32_t to);

/* The reference from one node of a path to the next. */
struct object_link link_between(const struct dominator_tree *tree, uint32_t from, uint32_t to);
