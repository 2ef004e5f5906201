/*
 * Lengauer and Tarjan's algorithm with simple path compression. Semi-NCA would need an array less,
 * but it takes quadratic time on a long list whose elements are also in an array.
 */
#include "graph/dominators/tree_builder.h"

struct forest {
    uint32_t *ancestors; /* a node is linked to its own once it has been processed */
    uint32_t *semis, *labels;
};

/*
 * The node of least semidominator on the path up from `node`, among those above `limit`. The path
 * is reversed on the way up, since it may be as long as the heap and a stack would have to be too.
 */
static uint32_t evaluate(const struct forest *forest, uint32_t node, uint32_t limit) {
    uint32_t *ancestors = forest->ancestors, *labels = forest->labels, below = 0;
    while (ancestors[node] > limit) {
        uint32_t above = ancestors[node];
        ancestors[node] = below;
        below = node;
        node = above;
    }
    while (below) {
        uint32_t next = ancestors[below];
        if (forest->semis[labels[node]] < forest->semis[labels[below]])
            labels[below] = labels[node];
        ancestors[below] = ancestors[node];
        node = below;
        below = next;
    }
    return labels[node];
}

/*
 * Until it has been processed, a node's entry in `dominators` heads the list of those that it
 * semidominates. The entries of those link that list, until they get their answers.
 */
static void empty_bucket(const struct forest *forest, uint32_t *dominators, uint32_t node) {
    for (uint32_t member = dominators[node], next; member; member = next) {
        uint32_t least = evaluate(forest, member, node);
        next = dominators[member];
        dominators[member] = forest->semis[least] < node ? least : node;
    }
}

static bool find_semidominators(struct tree_builder *builder, const struct forest *forest) {
    struct dominator_tree *tree = builder->tree;
    uint32_t *dominators = tree->dominators;
    size_t link = builder->sorted_links;
    for (uint32_t node = tree->count; --node;) {
        uint32_t parent = forest->ancestors[node] &= ~LINK_IS_WEAK, semi = parent;
        empty_bucket(forest, dominators, node);
        for (; link && link_target(tree->links[link - 1]) == node; link--) {
            uint32_t source = link_source(tree->links[link - 1]);
            if (semi && source > node)
                source = forest->semis[evaluate(forest, source, node)];
            semi = MIN(semi, source);
        }
        forest->semis[node] = semi;
        forest->labels[node] = node;
        if (semi == parent || !semi) {
            dominators[node] = semi;
        } else {
            dominators[node] = dominators[semi];
            dominators[semi] = node;
        }
        if (!building_goes_on(builder, "Finding the dominators", tree->count - node, tree->count))
            return false;
    }
    return true;
}

bool find_dominators(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct work_space *space = &tree->space;
    struct forest forest = {.ancestors = builder->parents};
    bool succeeded =
        (forest.semis = work_alloc(space, tree->count, sizeof(uint32_t), builder->error)) &&
        (forest.labels = work_alloc(space, tree->count, sizeof(uint32_t), builder->error)) &&
        (tree->dominators = work_alloc(space, tree->count, sizeof(uint32_t), builder->error)) &&
        find_semidominators(builder, &forest);
    for (uint32_t node = 1; succeeded && node < tree->count; node++)
        if (tree->dominators[node] != forest.semis[node])
            tree->dominators[node] = tree->dominators[tree->dominators[node]];
    work_free(space, &forest.semis);
    work_free(space, &forest.labels);
    work_free(space, &builder->parents);
    return succeeded;
}
