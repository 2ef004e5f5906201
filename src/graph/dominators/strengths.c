/*
 * How strongly each node is reachable, without a second pass over the heap. The search's tree gives
 * each one path. Only those whose path is weak are then improved, through the other links.
 */
#include "graph/dominators/tree_builder.h"

struct improver {
    struct tree_builder *builder;
    uint32_t *spans;   /* in the search's tree, of only those nodes, so most stays untouched */
    node_link *onward; /* the links to those nodes, with their halves exchanged */
    size_t onward_count;
    uint32_t *pending; /* a stack of nodes that have become stronger */
    size_t pending_count, pending_capacity;
};

/* `source` has LINK_IS_WEAK if the link does. */
static unsigned strength_through(const struct tree_builder *builder, uint32_t source) {
    struct node_strengths from = builder->strengths[source & ~LINK_IS_WEAK];
    return source & LINK_IS_WEAK ? MAX(from.own, from.referent) : from.own;
}

static bool improve(struct improver *improver, uint32_t node, uint32_t source) {
    struct tree_builder *builder = improver->builder;
    unsigned strength = strength_through(builder, source);
    if (strength >= builder->strengths[node].own)
        return true;
    builder->strengths[node].own = strength & 0xf;
    if (improver->pending_count == improver->pending_capacity &&
        !work_resize(&builder->tree->space, &improver->pending,
                     improver->pending_capacity += improver->pending_capacity + 1024,
                     sizeof *improver->pending, builder->error))
        return false;
    improver->pending[improver->pending_count++] = node;
    return true;
}

static bool pass_on(struct improver *improver, uint32_t node) {
    const uint32_t *parents = improver->builder->parents, *spans = improver->spans;
    bool succeeded = true;
    for (uint32_t child = node + 1; succeeded && child < node + spans[node]; child += spans[child])
        succeeded = improve(improver, child, parents[child]);
    for (size_t i = first_link_to(improver->onward, improver->onward_count, node);
         succeeded && i < improver->onward_count && link_target(improver->onward[i]) == node; i++)
        succeeded = improve(improver, link_source(improver->onward[i]),
                            node | ((uint32_t)improver->onward[i] & LINK_IS_WEAK));
    return succeeded;
}

static bool is_between_weak_nodes(const struct tree_builder *builder, node_link link) {
    return builder->strengths[link_target(link)].own && builder->strengths[link_source(link)].own;
}

static bool prepare(struct improver *improver) {
    struct tree_builder *builder = improver->builder;
    struct dominator_tree *tree = builder->tree;
    size_t count = 0;
    for (size_t i = 0; i < tree->link_count; i++)
        count += is_between_weak_nodes(builder, tree->links[i]);
    if (!(improver->onward = work_alloc(&tree->space, count, sizeof(node_link), builder->error)))
        return false;
    for (const node_link *link = tree->links; link < tree->links + tree->link_count; link++)
        if (is_between_weak_nodes(builder, *link))
            improver->onward[improver->onward_count++] = (node_link)link_source(*link) << 32 |
                                                         link_target(*link) |
                                                         ((uint32_t)*link & LINK_IS_WEAK);
    if (!sort_links(builder, &improver->onward, count) ||
        !work_resize(&tree->space, &improver->spans, tree->count, sizeof(uint32_t), builder->error))
        return false;
    for (uint32_t node = tree->count; --node;)
        if (builder->strengths[node].own) {
            uint32_t parent = builder->parents[node] & ~LINK_IS_WEAK,
                     span = ++improver->spans[node];
            if (builder->strengths[parent].own)
                improver->spans[parent] += span;
        }
    return true;
}

bool find_strengths(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct improver improver = {.builder = builder};
    for (uint32_t node = 1; node < tree->count; node++)
        builder->strengths[node].own = strength_through(builder, builder->parents[node]) & 0xf;
    bool succeeded = prepare(&improver);
    for (size_t i = 0; succeeded && i < tree->link_count; i++) {
        succeeded = improve(&improver, link_target(tree->links[i]), (uint32_t)tree->links[i]);
        while (succeeded && improver.pending_count)
            succeeded = pass_on(&improver, improver.pending[--improver.pending_count]);
    }
    work_free(&tree->space, &improver.spans);
    work_free(&tree->space, &improver.onward);
    work_free(&tree->space, &improver.pending);
    return succeeded;
}
