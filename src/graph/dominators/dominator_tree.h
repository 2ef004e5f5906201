/*
 * The dominator tree of a heap, by the conventions of Eclipse MAT that docs/heap.md states.
 *
 * Its nodes are the reachable objects, numbered in preorder. Node 0 stands for all the roots. What
 * a node retains is therefore a range of numbers, and its children are found by skipping over
 * those.
 */
#pragma once

#include "base/address_map.h"
#include "graph/address_index.h"
#include "graph/graph.h"
#include "graph/work_space.h"

#define MAX_TREE_OBJECTS ((uint32_t)INT32_MAX - 1)
#define NODE_CLASS_BITS 29

/* A reference from one node to another. These sort by their targets. */
typedef uint64_t node_link;
#define LINK_IS_WEAK ((uint32_t)1 << 31) /* in its source: it is any less than strong */

static inline uint32_t link_target(node_link link) {
    return (uint32_t)(link >> 32);
}

static inline uint32_t link_source(node_link link) {
    return (uint32_t)link & ~LINK_IS_WEAK;
}

/* The index of the first whose upper half is at least that. */
size_t first_link_to(const node_link *links, size_t count, uint32_t target);

struct heap_amount {
    uint64_t objects, bytes;
};

struct dominator_tree {
    struct object_graph *graph;
    uint32_t count;

    /* By node */
    uint32_t *dominators;
    uint32_t *spans;            /* how many nodes it retains, with itself */
    uint32_t *kinds;            /* the number of its class, and above that its strength */
    uint32_t *words_before;     /* the low half of the sum of the sizes of those; it has one more */
    uint32_t *ranks;            /* of its address */
    ARRAY_OF(uint64_t) carries; /* the nodes at which that sum has passed a multiple of 2^32 */

    struct address_index index; /* of every object, garbage too */
    bool shares_index;          /* with its graph, which must then outlast it */
    uint32_t *nodes;            /* by rank; 0 for garbage */

    /* All references to each node that has several, unless a path ends there. Any other has its
     * dominator's. */
    node_link *links;
    size_t link_count;

    ARRAY_OF(const struct graph_class *)
    classes;                           /* by its own numbers; NULL for one without objects */
    ARRAY_OF(struct graph_root) roots; /* by the addresses of their objects */
    struct address_map thread_objects; /* the ROOT_THREAD of each `thread` of those */
    struct heap_amount by_strength[STRENGTH_NONE + 1];
    struct heap_coverage coverage; /* of its graph, once it was built */
    struct work_space space;
    struct arena arena;
};

/*
 * NULL on failure. It uses mapped files for what exceeds `allowance` bytes.
 */
struct dominator_tree *dominator_tree_build(struct object_graph *graph, uint64_t allowance,
                                            struct error *error);

/* Goes on with another graph of the very same heap. The earlier one need not have lasted. */
bool dominator_tree_rebind(struct dominator_tree *tree, struct object_graph *graph,
                           struct error *error);

/* Makes room for other work. No node has an address until the ranks have been restored. */
void drop_ranks(struct dominator_tree *tree);
bool restore_ranks(struct dominator_tree *tree, struct error *error);

/* Accepts NULL. */
void dominator_tree_destroy(struct dominator_tree *tree);

/* 0 for garbage, and for an address at which no object begins. */
static inline uint32_t node_at(const struct dominator_tree *tree, uint64_t address) {
    uint32_t rank = rank_of_address(&tree->index, address);
    return rank == NO_RANK ? 0 : tree->nodes[rank];
}

/* These three are not for node 0. */
static inline uint64_t node_address(const struct dominator_tree *tree, uint32_t node) {
    return address_of_rank(&tree->index, tree->ranks[node]);
}

static inline uint32_t node_class_number(const struct dominator_tree *tree, uint32_t node) {
    return tree->kinds[node] & ((1U << NODE_CLASS_BITS) - 1);
}

static inline const struct graph_class *node_class(const struct dominator_tree *tree,
                                                   uint32_t node) {
    return tree->classes.items[node_class_number(tree, node)];
}

static inline enum strength node_strength(const struct dominator_tree *tree, uint32_t node) {
    return (enum strength)(tree->kinds[node] >> NODE_CLASS_BITS);
}

/* The first node that it does not retain. Its children begin at `node + 1`, each at the last one's
 * end. */
static inline uint32_t node_end(const struct dominator_tree *tree, uint32_t node) {
    return node + tree->spans[node];
}

static inline bool node_dominates(const struct dominator_tree *tree, uint32_t node,
                                  uint32_t other) {
    return other - node < tree->spans[node];
}

static inline uint64_t bytes_before_node(const struct dominator_tree *tree, uint32_t node) {
    uint64_t carries = 0;
    while (carries < tree->carries.count && tree->carries.items[carries] <= node)
        carries++;
    return (carries << 32 | tree->words_before[node]) * WORD;
}

static inline uint64_t node_shallow(const struct dominator_tree *tree, uint32_t node) {
    return (uint64_t)(tree->words_before[node + 1] - tree->words_before[node]) * WORD;
}

static inline uint64_t node_retained(const struct dominator_tree *tree, uint32_t node) {
    return bytes_before_node(tree, node_end(tree, node)) - bytes_before_node(tree, node);
}

/* The roots that hold an object, the locals of threads among them. Returns how many. */
size_t roots_at(const struct dominator_tree *tree, uint64_t address,
                const struct graph_root **first);

/* The Thread object that holds a local, or 0 if that root stands alone. */
uint64_t thread_of_local(const struct dominator_tree *tree, const struct graph_root *root);
