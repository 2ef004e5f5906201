#include <inttypes.h>

#include "base/log.h"
#include "base/parallel.h"
#include "graph/dominators/tree_builder.h"

static bool index_objects(void *context, unsigned worker, const struct graph_object *objects,
                          size_t count, struct error *error) {
    struct address_index *index = context;
    struct index_adder adder = {0};
    (void)worker;
    for (size_t i = 0; i < count; i++)
        if (!address_index_add(index, &adder, objects[i].address))
            return objects[i].address >> INDEXED_ADDRESS_BITS
                       ? error_set(error, ERROR_UNSUPPORTED,
                                   "the heap lies at addresses of over %d bits",
                                   INDEXED_ADDRESS_BITS)
                       : error_no_memory(error);
    index_adder_flush(&adder);
    return true;
}

static bool keep_root(void *context, const struct graph_root *root) {
    struct tree_builder *builder = context;
    return ARRAY_APPEND(&builder->tree->roots, root, 1) || error_no_memory(builder->error);
}

static bool list_roots(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct object_graph *graph = tree->graph;
    struct error *error = builder->error;
    tree->roots.count = 0;
    address_map_clear(&tree->thread_objects);
    error->code = ERROR_NONE;
    graph->operations->visit_roots(graph, STRENGTH_STRONG, keep_root, builder);
    sort_by_address(tree->roots.items, tree->roots.count, sizeof(struct graph_root));
    for (const struct graph_root *root = tree->roots.items;
         root && root < tree->roots.items + tree->roots.count; root++)
        if (root->kind == ROOT_THREAD && root->thread &&
            rank_of_address(&tree->index, root->object) != NO_RANK &&
            !address_map_put(&tree->thread_objects, (uintptr_t)root->thread, root))
            return error_no_memory(error);
    return !error->code;
}

static bool list_objects_and_roots(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct object_graph *graph = tree->graph;
    struct error *error = builder->error;
    if ((tree->shares_index = graph->index))
        tree->index = *graph->index;
    else if (graph->operations->visit_objects(graph, (struct range){0}, index_objects, &tree->index,
                                              error))
        address_index_seal(&tree->index);
    else
        return false;
    if (tree->index.count > MAX_TREE_OBJECTS)
        return error_set(error, ERROR_UNSUPPORTED,
                         "the heap has %" PRIu64 " objects; the limit is %" PRIu32,
                         tree->index.count, MAX_TREE_OBJECTS);
    size_t count = tree->index.count + 1;
    return list_roots(builder) &&
           (tree->nodes = work_alloc(&tree->space, count, sizeof(uint32_t), error)) &&
           (builder->parents = work_alloc(&tree->space, count, sizeof(uint32_t), error)) &&
           (builder->strengths =
                work_alloc(&tree->space, count, sizeof *builder->strengths, error)) &&
           grow_links(builder);
}

/* Afterwards a node that has any links has them all, which is what a path to it needs. */
static bool complete_links(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    if (!sort_links(builder, &tree->links, tree->link_count))
        return false;
    builder->sorted_links = builder->link_capacity = tree->link_count;
    for (size_t i = 0; i < builder->sorted_links; i++) {
        uint32_t target = link_target(tree->links[i]);
        if ((!i || target != link_target(tree->links[i - 1])) &&
            !add_link(builder, target, builder->parents[target]))
            return false;
    }
    return true;
}

/* Returns each node's number in preorder, or NULL. A dominator has a lower number in both orders.
 */
static uint32_t *number_in_preorder(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    uint32_t *numbers = work_alloc(&tree->space, tree->count, sizeof *numbers, builder->error);
    uint32_t *sizes =
        numbers ? work_alloc(&tree->space, tree->count, sizeof *sizes, builder->error) : NULL;
    if (!sizes)
        return NULL;
    /* At first each has its distance from the end of its dominator's range. */
    for (uint32_t node = tree->count; --node;)
        numbers[node] = sizes[tree->dominators[node]] += ++sizes[node];
    sizes[0]++;
    for (uint32_t node = 1; node < tree->count; node++)
        numbers[node] =
            numbers[tree->dominators[node]] + sizes[tree->dominators[node]] - numbers[node];
    tree->spans = sizes;
    return numbers;
}

/* With `are_nodes`, the values are renumbered too. */
static bool permute(struct tree_builder *builder, uint32_t **array, const uint32_t *numbers,
                    bool are_nodes) {
    struct dominator_tree *tree = builder->tree;
    uint32_t *old = *array;
    if (!(*array = work_alloc(&tree->space, tree->count, sizeof *old, builder->error)))
        return false;
    for (uint32_t node = 0; node < tree->count; node++)
        (*array)[numbers[node]] = are_nodes ? numbers[old[node]] : old[node];
    work_free(&tree->space, &old);
    return building_goes_on(builder, "Ordering the tree", 0, 1);
}

/* A path ends at a class of the application's loader, so its links from instances are of no use. */
static void renumber_links(struct dominator_tree *tree, const uint32_t *numbers,
                           size_t sorted_count) {
    size_t kept = 0;
    for (const struct graph_root *root = tree->roots.items;
         root && root < tree->roots.items + tree->roots.count; root++) {
        uint32_t class = root->kind == ROOT_CLASS ? node_at(tree, root->object) : 0;
        for (size_t i = first_link_to(tree->links, sorted_count, class);
             class && i < sorted_count && link_target(tree->links[i]) == class; i++)
            tree->links[i] = (node_link) class << 32;
    }
    for (const node_link *link = tree->links; link < tree->links + tree->link_count; link++)
        if (link_source(*link))
            tree->links[kept++] = (node_link)numbers[link_target(*link)] << 32 |
                                  numbers[link_source(*link)] | ((uint32_t)*link & LINK_IS_WEAK);
    tree->link_count = kept;
}

static bool renumber(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct work_space *space = &tree->space;
    uint32_t *numbers = number_in_preorder(builder);
    if (!numbers)
        return false;
    renumber_links(tree, numbers, builder->sorted_links);
    if (!work_resize(space, &tree->links, tree->link_count, sizeof(node_link), builder->error) ||
        !sort_links(builder, &tree->links, tree->link_count) ||
        !permute(builder, &tree->spans, numbers, false) ||
        !permute(builder, &tree->dominators, numbers, true) ||
        !(tree->kinds = work_alloc(space, tree->count, sizeof(uint32_t), builder->error)))
        return false;
    for (uint32_t node = 1; node < tree->count; node++)
        if (builder->strengths[node].own)
            tree->kinds[numbers[node]] = (uint32_t)builder->strengths[node].own << NODE_CLASS_BITS;
    for (size_t rank = 0; rank < tree->index.count; rank++)
        tree->nodes[rank] = numbers[tree->nodes[rank]];
    work_free(space, &builder->strengths);
    work_free(space, &numbers);
    return true;
}

/* Sizes and classes are read last, as there is no room for them before. */
struct measuring {
    struct dominator_tree *tree;
    struct {
        _Alignas(64) ARRAY_OF(const struct graph_class *) classes;
        struct heap_amount by_strength[STRENGTH_NONE + 1];
    } workers[GRAPH_WORKERS];
};

static bool measure_objects(void *context, unsigned worker, const struct graph_object *objects,
                            size_t count, struct error *error) {
    struct measuring *measuring = context;
    struct dominator_tree *tree = measuring->tree;
    typeof(*measuring->workers) *own = &measuring->workers[worker];
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        uint32_t rank = rank_of_address(&tree->index, object->address),
                 node = rank == NO_RANK ? 0 : tree->nodes[rank];
        struct heap_amount *amount =
            &own->by_strength[node ? node_strength(tree, node) : STRENGTH_NONE];
        amount->objects++;
        amount->bytes += object->size;
        if (!node)
            continue;
        const struct graph_class **class = ARRAY_REACH(&own->classes, object->class->number);
        if (!class)
            return error_no_memory(error);
        *class = object->class;
        tree->kinds[node] =
            (uint32_t)node_strength(tree, node) << NODE_CLASS_BITS | object->class->number;
        tree->words_before[node + 1] = (uint32_t)(align_up(object->size, WORD) / WORD);
        tree->ranks[node] = rank;
    }
    return true;
}

static const struct graph_class *copy_class(struct dominator_tree *tree,
                                            const struct graph_class *class) {
    struct graph_class copy = {class->id, arena_string(&tree->arena, class->name ?: "<unknown>"),
                               class->number};
    return arena_copy(&tree->arena, &copy, sizeof copy);
}

static bool gather_measures(struct measuring *measuring) {
    static const struct graph_class UNREAD = {.name = "<unknown>"};
    struct dominator_tree *tree = measuring->tree;
    if (!ARRAY_REACH(&tree->classes, 0))
        return false;
    tree->classes.items[0] = &UNREAD; /* for a node that a heap which has changed no longer gave */
    for (typeof(*measuring->workers) *own = measuring->workers;
         own < measuring->workers + GRAPH_WORKERS; own++) {
        if (own->classes.count && !ARRAY_REACH(&tree->classes, own->classes.count - 1))
            return false;
        for (size_t i = 0; i < own->classes.count; i++)
            if (own->classes.items[i] &&
                !(tree->classes.items[i] = copy_class(tree, own->classes.items[i])))
                return false;
        for (size_t i = 0; i < COUNT_OF(tree->by_strength); i++) {
            tree->by_strength[i].objects += own->by_strength[i].objects;
            tree->by_strength[i].bytes += own->by_strength[i].bytes;
        }
    }
    for (uint64_t node = 1; node <= tree->count; node++)
        if (__builtin_add_overflow(tree->words_before[node], tree->words_before[node - 1],
                                   &tree->words_before[node]) &&
            !ARRAY_APPEND(&tree->carries, &node, 1))
            return false;
    return true;
}

static bool measure(struct tree_builder *builder) {
    struct dominator_tree *tree = builder->tree;
    struct measuring measuring = {.tree = tree};
    bool succeeded =
        (tree->words_before =
             work_alloc(&tree->space, tree->count + 1, sizeof(uint32_t), builder->error)) &&
        (tree->ranks = work_alloc(&tree->space, tree->count, sizeof(uint32_t), builder->error)) &&
        tree->graph->operations->visit_objects(tree->graph, (struct range){0}, measure_objects,
                                               &measuring, builder->error) &&
        (gather_measures(&measuring) || error_no_memory(builder->error));
    for (size_t i = 0; i < GRAPH_WORKERS; i++)
        free(measuring.workers[i].classes.items);
    return succeeded;
}

struct dominator_tree *dominator_tree_build(struct object_graph *graph, uint64_t allowance,
                                            struct error *error) {
    static const struct {
        bool (*take)(struct tree_builder *builder);
        const char *name;
    } STEPS[] = {{list_objects_and_roots, "listed"},
                 {search_in_depth, "searched"},
                 {find_strengths, "strengths found"},
                 {complete_links, "links sorted"},
                 {find_dominators, "dominators found"},
                 {renumber, "renumbered"},
                 {measure, "measured"}};
    struct tree_builder builder = {calloc(1, sizeof *builder.tree), .error = error};
    if (!builder.tree) {
        error_no_memory(error);
        return NULL;
    }
    builder.tree->graph = graph;
    builder.tree->space.allowance = allowance;
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        if (!STEPS[i].take(&builder)) {
            dominator_tree_destroy(builder.tree);
            return NULL;
        }
        log_debug("dominators: %s; %" PRIu32 " nodes, %zu links, %" PRIu64 " MiB at most, %" PRIu64
                  " MiB in files",
                  STEPS[i].name, builder.tree->count, builder.tree->link_count,
                  builder.tree->space.peak / MIB, builder.tree->space.in_files / MIB);
    }
    builder.tree->coverage = graph->coverage;
    return builder.tree;
}

bool dominator_tree_rebind(struct dominator_tree *tree, struct object_graph *graph,
                           struct error *error) {
    tree->graph = graph;
    graph->coverage = tree->coverage;
    return restore_ranks(tree, error) && list_roots(&(struct tree_builder){tree, .error = error});
}

void drop_ranks(struct dominator_tree *tree) {
    work_free(&tree->space, &tree->ranks);
}

static void invert_nodes(void *context, size_t begin, size_t end) {
    struct dominator_tree *tree = context;
    for (size_t rank = begin; rank < end; rank++)
        if (tree->nodes[rank])
            tree->ranks[tree->nodes[rank]] = (uint32_t)rank;
}

bool restore_ranks(struct dominator_tree *tree, struct error *error) {
    if (tree->ranks)
        return true;
    if (!(tree->ranks = work_alloc(&tree->space, tree->count, sizeof(uint32_t), error)))
        return false;
    share_work(tree->index.count, 1 << 18, invert_nodes, tree);
    return true;
}

void dominator_tree_destroy(struct dominator_tree *tree) {
    if (!tree)
        return;
    work_space_clear(&tree->space);
    if (!tree->shares_index)
        address_index_clear(&tree->index);
    address_map_clear(&tree->thread_objects);
    arena_clear(&tree->arena);
    free(tree->carries.items);
    free(tree->classes.items);
    free(tree->roots.items);
    free(tree);
}

size_t roots_at(const struct dominator_tree *tree, uint64_t address,
                const struct graph_root **first) {
    const struct graph_root *last =
        find_at_or_before(tree->roots.items, tree->roots.count, sizeof *last, address);
    if (!last || last->object != address)
        return 0;
    for (*first = last; *first > tree->roots.items && (*first)[-1].object == address;)
        --*first;
    return (size_t)(last - *first) + 1;
}

uint64_t thread_of_local(const struct dominator_tree *tree, const struct graph_root *root) {
    const struct graph_root *thread =
        root->kind == ROOT_JAVA_FRAME || root->kind == ROOT_JNI_LOCAL
            ? address_map_get(&tree->thread_objects, (uintptr_t)root->thread)
            : NULL;
    return thread ? thread->object : 0;
}
