/* Dominator trees of random graphs, against the definitions worked out by brute force. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "graph/dominators/tree_paths.h"

#define MOST_OBJECTS 60
#define MOST_EDGES 6
#define ROOTS 5
#define GRAPHS 1500
#define NONE SIZE_MAX
#define TOO_FAR 1000
#define LONG_LIST 2000000

static struct {
    struct object_graph graph;
    struct graph_class classes[3];
    size_t count;
    uint64_t stride, sizes[MOST_OBJECTS];
    struct edge edges[MOST_OBJECTS][MOST_EDGES];
    size_t edge_counts[MOST_OBJECTS];
    struct graph_root roots[ROOTS];
    struct thread_stack thread;
} heap;

static uint64_t address_of(size_t index) {
    return ((uint64_t)1 << 34) - 4 * heap.stride + index * heap.stride;
}

static size_t index_of(uint64_t address) {
    return (address - address_of(0)) / heap.stride;
}

static void visit_roots(struct object_graph *graph, enum strength weakest, root_visitor *visit,
                        void *context) {
    (void)graph, (void)weakest;
    for (size_t i = 0; i < ROOTS; i++)
        visit(context, &heap.roots[i]);
}

static bool read_object(struct object_graph *graph, uint64_t address, struct graph_object *object) {
    size_t index = index_of(address);
    (void)graph;
    *object = (struct graph_object){address, heap.sizes[index % MOST_OBJECTS],
                                    &heap.classes[index % 3], NULL};
    return true;
}

static bool visit_objects(struct object_graph *graph, struct range only, object_visitor *visit,
                          void *context, struct error *error) {
    struct graph_object object;
    (void)only;
    for (size_t i = 0; i < heap.count; i++)
        assert_true(read_object(graph, address_of(i), &object) &&
                    visit(context, i % GRAPH_WORKERS, &object, 1, error));
    return true;
}

/* A long heap is a list whose elements are all in an array too: 0 is the array, and the odd are the
 * list. */
static void visit_edges(struct object_graph *graph, const struct graph_object *object,
                        edge_visitor *visit, void *context) {
    size_t index = index_of(object->address);
    (void)graph;
    if (heap.count <= MOST_OBJECTS)
        visit(context, heap.edges[index], heap.edge_counts[index]);
    else if (index % 2)
        visit(context,
              (struct edge[]){{.target = address_of(index + 1)}, {.target = address_of(index + 2)}},
              index + 2 < heap.count ? 2 : 1);
    for (size_t i = 2; heap.count > MOST_OBJECTS && !index && i < heap.count; i += 2)
        visit(context, &(struct edge){.target = address_of(i)}, 1);
}

static bool go_on(struct object_graph *graph, const char *phase, uint64_t bytes,
                  struct error *error) {
    (void)graph, (void)phase, (void)bytes, (void)error;
    return true;
}

static const struct graph_operations OPERATIONS = {.visit_roots = visit_roots,
                                                   .visit_objects = visit_objects,
                                                   .read_object = read_object,
                                                   .visit_edges = visit_edges,
                                                   .report_progress = go_on};

static size_t below(unsigned *seed, size_t limit) {
    return (size_t)rand_r(seed) % MAX(limit, 1);
}

/* The first root is a thread, and the second is its local. */
static void make_heap(unsigned seed) {
    size_t most_edges = 2 + seed % (MOST_EDGES - 1), reach = seed % 3 ? MOST_OBJECTS : 4;
    heap.graph = (struct object_graph){.operations = &OPERATIONS};
    heap.count = 1 + below(&seed, MOST_OBJECTS);
    heap.stride = WORD << below(&seed, 18);
    for (size_t i = 0; i < COUNT_OF(heap.classes); i++)
        heap.classes[i] = (struct graph_class){i, "Class", (uint32_t)i};
    for (size_t i = 0; i < heap.count; i++) {
        enum strength referent = below(&seed, STRENGTH_NONE);
        heap.sizes[i] = below(&seed, 8) ? WORD * (1 + below(&seed, 9)) : (uint64_t)15 << 30;
        heap.edge_counts[i] = below(&seed, most_edges + 1);
        for (size_t j = 0; j < heap.edge_counts[i]; j++)
            heap.edges[i][j] =
                (struct edge){address_of((i + heap.count - 1 + below(&seed, reach)) % heap.count),
                              .strength = below(&seed, 4) ? STRENGTH_STRONG : referent};
    }
    for (size_t i = 0; i < ROOTS; i++)
        heap.roots[i] = (struct graph_root){address_of(below(&seed, heap.count)),
                                            i == 0   ? ROOT_THREAD
                                            : i == 1 ? ROOT_JAVA_FRAME
                                                     : ROOT_VM,
                                            .thread = i < 2 ? &heap.thread : NULL};
}

/* From the roots, with one object taken away. With `counts_local`, a local is an edge of its
 * thread. */
static void measure_distances(size_t *distances, size_t without, enum strength weakest,
                              bool counts_local) {
    for (size_t i = 0; i < heap.count; i++)
        distances[i] = TOO_FAR;
    for (size_t i = 0; i < ROOTS; i++)
        if (index_of(heap.roots[i].object) != without &&
            !(i == 1 && counts_local && index_of(heap.roots[0].object) == without))
            distances[index_of(heap.roots[i].object)] = 0;
    for (bool has_changed = true; has_changed && !(has_changed = false);) {
        for (size_t from = 0; from < heap.count; from++) {
            for (const struct edge *edge = heap.edges[from];
                 edge < heap.edges[from] + heap.edge_counts[from]; edge++) {
                size_t to = index_of(edge->target);
                if (edge->strength <= weakest && to != without &&
                    distances[from] + 1 < distances[to]) {
                    distances[to] = distances[from] + 1;
                    has_changed = true;
                }
            }
        }
    }
}

static void check_dominance(const struct dominator_tree *tree, size_t index, const size_t *whole) {
    size_t without[MOST_OBJECTS];
    uint32_t node = node_at(tree, address_of(index));
    uint64_t retained = 0;
    measure_distances(without, index, STRENGTH_PHANTOM, true);
    for (size_t other = 0; other < heap.count; other++) {
        bool is_freed = whole[other] != TOO_FAR && without[other] == TOO_FAR;
        uint32_t its_node = node_at(tree, address_of(other));
        assert_int_equal(its_node && node_dominates(tree, node, its_node), is_freed);
        if (is_freed && other != index)
            assert_true(node_dominates(tree, node, tree->dominators[its_node]));
        retained += is_freed ? heap.sizes[other] : 0;
    }
    assert_true(tree->dominators[node] < node &&
                node_dominates(tree, tree->dominators[node], node));
    assert_int_equal(node_retained(tree, node), retained);
    assert_int_equal(node_shallow(tree, node), heap.sizes[index]);
    assert_int_equal(node_address(tree, node), address_of(index));
    assert_int_equal(node_class(tree, node)->id, index % 3);
}

static void check_strength_and_path(struct dominator_tree *tree, size_t index) {
    size_t distances[MOST_OBJECTS];
    struct node_path path;
    uint32_t node = node_at(tree, address_of(index));
    enum strength strength = STRENGTH_STRONG;
    while (measure_distances(distances, NONE, strength, false), distances[index] == TOO_FAR)
        strength++;
    assert_int_equal(node_strength(tree, node), strength);
    measure_distances(distances, NONE, strength ? STRENGTH_PHANTOM : STRENGTH_STRONG, false);
    assert_true(find_node_path(tree, node, FROM_ANYWHERE, &path, &(struct error){0}));
    assert_int_equal(path.nodes.count, distances[index] + 1);
    assert_int_equal(path.root->object, node_address(tree, path.nodes.items[0]));
    for (size_t i = 1; i < path.nodes.count; i++) {
        size_t from = index_of(node_address(tree, path.nodes.items[i - 1]));
        bool has_edge = false;
        for (const struct edge *edge = heap.edges[from];
             edge < heap.edges[from] + heap.edge_counts[from]; edge++)
            has_edge |= edge->target == node_address(tree, path.nodes.items[i]) &&
                        (strength || !edge->strength);
        assert_true(has_edge);
    }
    free(path.nodes.items);
}

static void test_random_graphs(void **state) {
    (void)state;
    for (unsigned seed = 0; seed < GRAPHS; seed++) {
        size_t whole[MOST_OBJECTS], garbage = 0;
        make_heap(seed);
        /* Some get no memory at all, and so work in files. */
        struct dominator_tree *tree =
            dominator_tree_build(&heap.graph, seed % 100 ? UINT64_MAX : 0, &(struct error){0});
        assert_non_null(tree);
        assert_int_equal(tree->space.in_files != 0, seed % 100 == 0);
        measure_distances(whole, NONE, STRENGTH_PHANTOM, true);
        for (size_t i = 0; i < heap.count; i++) {
            assert_int_equal(node_at(tree, address_of(i)) == 0, whole[i] == TOO_FAR);
            garbage += whole[i] == TOO_FAR;
            if (whole[i] == TOO_FAR)
                continue;
            check_dominance(tree, i, whole);
            if (i % 4 == 0)
                check_strength_and_path(tree, i);
        }
        assert_int_equal(tree->by_strength[STRENGTH_NONE].objects, garbage);
        dominator_tree_destroy(tree);
    }
}

/* A recursion would overflow on this, and an algorithm that is quadratic would not end. */
static void test_a_long_list_whose_elements_are_shared(void **state) {
    (void)state;
    make_heap(1);
    heap.count = LONG_LIST + 1;
    heap.stride = WORD;
    for (size_t i = 0; i < MOST_OBJECTS; i++)
        heap.sizes[i] = WORD;
    for (size_t i = 0; i < ROOTS; i++)
        heap.roots[i] = (struct graph_root){address_of(i % 2), .kind = ROOT_VM};
    struct dominator_tree *tree = dominator_tree_build(&heap.graph, 8 * MIB, &(struct error){0});
    assert_true(tree && tree->space.in_files && tree->space.in_memory <= 8 * MIB);
    assert_int_equal(node_retained(tree, node_at(tree, address_of(1))), LONG_LIST / 2 * WORD);
    assert_int_equal(node_retained(tree, node_at(tree, address_of(0))), WORD);
    assert_int_equal(tree->dominators[node_at(tree, address_of(LONG_LIST))], 0);
    dominator_tree_destroy(tree);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_random_graphs),
        cmocka_unit_test(test_a_long_list_whose_elements_are_shared)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
