/* The cycles in a graph of threads that each wait for at most one other. */
#include "analysis/locks/wait_graph.h"
#include "fake_jvm.h"

static void test_a_cycle_begins_with_its_first_thread_and_has_no_bystander(void **state) {
    (void)state;
    /* Thread 0 leads into the cycle 1, 4, 2 at its last thread. 3 and 5 wait for one that runs. */
    static const int OWNERS[] = {4, 4, 1, 5, 2, 6, -1};
    struct thread_stack threads[COUNT_OF(OWNERS)] = {0};
    struct diagnosis diagnosis = {0};
    struct wait_graph graph = {.view = fake_view(),
                               .threads = threads,
                               .count = COUNT_OF(threads),
                               .diagnosis = &diagnosis};
    for (size_t i = 0; OWNERS[i] >= 0; i++) {
        threads[i].owner = &threads[OWNERS[i]];
        add_holder(&graph, wait_for(&graph, &threads[i], (i + 1) * KIB, 0), threads[i].owner);
    }
    find_deadlocks(&graph);
    wait_graph_end_analysis(&graph);
    assert_int_equal(diagnosis.deadlocks.count, 1);
    const thread_list *cycle = &diagnosis.deadlocks.items[0].threads;
    assert_int_equal(cycle->count, 3);
    assert_int_equal(cycle->items[0] - threads, 1);
    assert_int_equal(cycle->items[1] - threads, 4);
    assert_int_equal(cycle->items[2] - threads, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        FAKE_JVM_TEST(test_a_cycle_begins_with_its_first_thread_and_has_no_bystander)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
