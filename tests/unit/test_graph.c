/* Marking and the shortest path on random graphs, with no JVM behind them, against brute force. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "base/chain.h"
#include "graph/shortest_path.h"

#define OBJECTS 40
#define EDGES_EACH 2
#define ROOTS 3
#define GRAPHS 300
#define FIRST_ADDRESS ((uint64_t)1 << 32)
#define STRIDE (MARK_BLOCK_BYTES / 3 / WORD * WORD)
#define TOO_FAR (OBJECTS + 1)

static struct {
    struct object_graph graph;
    struct graph_class class;
    struct edge edges[OBJECTS][EDGES_EACH];
    struct graph_root roots[ROOTS];
} heap;

static uint64_t address_of(size_t index) {
    return FIRST_ADDRESS + index * STRIDE;
}

static size_t index_of(uint64_t address) {
    return (address - FIRST_ADDRESS) / STRIDE;
}

static void visit_roots(struct object_graph *graph, enum strength weakest, root_visitor *visit,
                        void *context) {
    (void)graph;
    for (size_t i = 0; i < ROOTS; i++)
        if (root_strength(heap.roots[i].kind) <= weakest && !visit(context, &heap.roots[i]))
            return;
}

static bool may_hold(struct object_graph *graph, uint64_t address) {
    (void)graph;
    return index_of(address) < OBJECTS;
}

static bool read_object(struct object_graph *graph, uint64_t address, struct graph_object *object) {
    *object = (struct graph_object){address, WORD, &heap.class, NULL};
    return may_hold(graph, address) && address_of(index_of(address)) == address;
}

static void visit_edges(struct object_graph *graph, const struct graph_object *object,
                        edge_visitor *visit, void *context) {
    (void)graph;
    visit(context, heap.edges[index_of(object->address)], EDGES_EACH);
}

static struct object_link describe_edge(struct object_graph *graph, uint64_t holder,
                                        struct edge edge) {
    (void)graph;
    return (struct object_link){{.bits = holder}, edge.kind, edge.strength, NULL, edge.offset};
}

static bool go_on(struct object_graph *graph, const char *phase, uint64_t bytes,
                  struct error *error) {
    (void)graph, (void)phase, (void)bytes, (void)error;
    return true;
}

static const struct graph_operations OPERATIONS = {.visit_roots = visit_roots,
                                                   .may_hold = may_hold,
                                                   .read_object = read_object,
                                                   .visit_edges = visit_edges,
                                                   .describe_edge = describe_edge,
                                                   .report_progress = go_on};

static unsigned below(unsigned *seed, unsigned limit) {
    return (unsigned)rand_r(seed) % limit;
}

static void make_heap(unsigned seed) {
    heap.graph = (struct object_graph){.operations = &OPERATIONS};
    for (size_t i = 0; i < OBJECTS; i++)
        for (size_t j = 0; j < EDGES_EACH; j++)
            heap.edges[i][j] =
                (struct edge){address_of(below(&seed, OBJECTS)), j, EDGE_ELEMENT,
                              below(&seed, 2) ? STRENGTH_STRONG : below(&seed, STRENGTH_NONE)};
    for (size_t i = 0; i < ROOTS; i++)
        heap.roots[i] = (struct graph_root){.object = address_of(below(&seed, OBJECTS)),
                                            .kind = below(&seed, 4) ? ROOT_VM : ROOT_WEAK};
}

/* The number of links, or TOO_FAR. */
static size_t distance(size_t goal, enum strength weakest) {
    size_t distances[OBJECTS];
    for (size_t i = 0; i < OBJECTS; i++)
        distances[i] = TOO_FAR;
    for (size_t i = 0; i < ROOTS; i++)
        if (root_strength(heap.roots[i].kind) <= weakest)
            distances[index_of(heap.roots[i].object)] = 0;
    for (size_t step = 0; step < (size_t)OBJECTS * OBJECTS * EDGES_EACH; step++) {
        size_t from = step / EDGES_EACH % OBJECTS;
        struct edge edge = heap.edges[from][step % EDGES_EACH];
        size_t *to = &distances[index_of(edge.target)];
        *to = edge.strength <= weakest ? MIN(*to, distances[from] + 1) : *to;
    }
    return distances[goal];
}

static void check_path(struct reachability goal) {
    struct root_path path = {0};
    struct error error;
    assert_true(find_shortest_path(&heap.graph, goal, &path, &error));
    assert_int_equal(path.links.count, distance(index_of(goal.object), goal.strength));
    enum strength weakest = root_strength(path.root.kind);
    uint64_t held = goal.object;
    for (size_t i = 0; i < path.links.count; i++) {
        struct object_link link = path.links.items[i].link;
        assert_int_equal(heap.edges[index_of(link.holder.bits)][link.index].target, held);
        weakest = MAX(weakest, link.strength);
        held = link.holder.bits;
    }
    assert_int_equal(path.root.object, held);
    assert_int_equal(weakest, goal.strength);
    free(path.links.items);
}

static void every_object_gets_its_strength_and_a_shortest_path_of_that(void **state) {
    (void)state;
    size_t met[STRENGTH_NONE + 1] = {0};
    for (unsigned seed = 0; seed < GRAPHS; seed++) {
        struct reachability goals[OBJECTS];
        struct error error;
        make_heap(seed);
        for (size_t i = 0; i < OBJECTS; i++)
            goals[i].object = address_of(i);
        struct mark_request request = {STRENGTH_DISCOVERED, goals, .goal_count = OBJECTS};
        assert_true(mark_reachable(&heap.graph, &request, NULL, &error));
        assert_true(coverage_is_whole(&heap.graph.coverage));
        for (size_t i = 0; i < OBJECTS; i++) {
            enum strength expected = STRENGTH_STRONG;
            while (expected < STRENGTH_NONE && distance(i, expected) == TOO_FAR)
                expected++;
            assert_int_equal(goals[i].strength, expected);
            met[expected]++;
            if (expected != STRENGTH_NONE && i % 8 == 0)
                check_path(goals[i]);
        }
    }
    for (size_t i = 0; i < COUNT_OF(met); i++)
        assert_true(met[i] > GRAPHS);
}

static void marking_stops_at_the_weakest_strength_asked_for(void **state) {
    (void)state;
    static struct mark_set marks;
    for (unsigned seed = 0; seed < GRAPHS; seed++) {
        struct mark_request request = {.weakest = seed % STRENGTH_NONE};
        struct error error;
        make_heap(seed);
        assert_true(mark_reachable(&heap.graph, &request, &marks, &error));
        for (size_t i = 0; i < OBJECTS; i++)
            assert_int_equal(mark_set_has(&marks, address_of(i)),
                             distance(i, request.weakest) != TOO_FAR);
        mark_set_clear(&marks);
    }
}

static void damage_counts_unless_only_a_guess_leads_to_it(void **state) {
    (void)state;
    for (int is_guess = 0; is_guess < 2; is_guess++) {
        struct reachability goal = {.object = address_of(0)};
        struct error error;
        make_heap(0);
        for (size_t i = 0; i < ROOTS; i++)
            heap.roots[i] = (struct graph_root){goal.object, ROOT_VM, .is_guess = is_guess};
        heap.edges[0][0] = (struct edge){.target = LOST_OBJECT};
        heap.edges[0][1] = (struct edge){.target = address_of(1) + WORD};
        struct mark_request request = {STRENGTH_DISCOVERED, &goal, .goal_count = 1};
        assert_true(mark_reachable(&heap.graph, &request, NULL, &error));
        assert_int_equal(heap.graph.coverage.lost_references, is_guess ? 0 : 2);
        assert_int_equal(goal.strength, STRENGTH_STRONG);
        assert_int_equal(goal.is_guess, is_guess);
    }
}

static void a_chain_ends_soon_after_it_loops_and_not_before(void **state) {
    (void)state;
    for (uint64_t nodes = 1; nodes < 70; nodes++)
        for (uint64_t rejoined = 1; rejoined <= nodes; rejoined++) {
            struct chain chain = {0};
            for (uint64_t node = 1; chain_goes_on(&chain, node, 1000);)
                node = node == nodes ? rejoined : node + 1;
            assert_in_range(chain.length, nodes, 3 * nodes);
        }
    struct chain endless = {0};
    while (chain_goes_on(&endless, endless.length + 1, 1000))
        continue;
    assert_int_equal(endless.length, 1000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_object_gets_its_strength_and_a_shortest_path_of_that),
        cmocka_unit_test(marking_stops_at_the_weakest_strength_asked_for),
        cmocka_unit_test(damage_counts_unless_only_a_guess_leads_to_it),
        cmocka_unit_test(a_chain_ends_soon_after_it_loops_and_not_before),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
