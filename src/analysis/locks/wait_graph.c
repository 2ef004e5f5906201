#include "analysis/locks/wait_graph.h"

#include "session/dumping.h"

static void note_unread_threads(struct wait_graph *graph) {
    const struct layout *layout = graph->view->layout;
    if (!layout->has[NEED_LOCKS] || !layout->has[NEED_THREADS] || !layout->has[NEED_OBJECTS])
        note_search_gap(graph, "this JVM's locks cannot be read");
    if (graph->debuggee->capture.java.damaged)
        note_search_gap(graph, "the JVM's list of threads cannot be read in full");
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        const struct java_thread *java = thread->java;
        if (java && java->last_java_sp && !java->state)
            note_search_gap(graph, "the state of a thread cannot be read");
        bool waits =
            java && (java->awaited.is_lock || (java->is_virtual && java->state == JAVA_BLOCKED));
        if (waits && !thread->wait && (!thread->complete || java->is_virtual))
            note_search_gap(graph, "the stack of a waiting thread cannot be read");
    }
}

bool wait_graph_analyze(struct wait_graph *graph, struct contained_threads *unmounted) {
    graph->diagnosis = arena_alloc(graph->view->arena, sizeof *graph->diagnosis);
    bool succeeded = graph->diagnosis && (!unmounted || add_unmounted_threads(graph, unmounted));
    if (succeeded)
        note_unread_threads(graph);
    succeeded = succeeded && find_owners(graph) && find_deadlocks(graph) && find_stalls(graph);
    address_map_clear(&graph->by_id);
    return succeeded;
}

bool wait_graph_publish(struct wait_graph *graph, const struct dump_request *request,
                        bool all_virtual) {
    const struct diagnosis *diagnosis = graph->diagnosis;
    struct dump *dump = &graph->debuggee->dump;
    AUTO_FREE bool *is_stuck = calloc(graph->count + 1, sizeof *is_stuck);
    if (!is_stuck)
        return false;
    for (size_t i = 0; i < diagnosis->deadlock_count; i++) {
        for (size_t j = 0; j < diagnosis->deadlocks[i].threads.count; j++) {
            size_t index = (size_t)(diagnosis->deadlocks[i].threads.items[j] - graph->threads);
            is_stuck[index] = true;
            if (index >= graph->kernel_count)
                walk_unmounted(graph, &graph->threads[index]);
        }
    }
    dump->diagnosis = diagnosis;
    dump->threads = graph->threads;
    dump->thread_count = graph->count;
    if (!request->select && (all_virtual || graph->count == graph->kernel_count))
        return true;
    /* Owners point into the graph, so it cannot be closed up where it is. */
    ARRAY_OF(struct thread_stack) shown = {0};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < graph->count; i++) {
        struct thread_stack *thread = &graph->threads[i];
        bool is_unmounted = i >= graph->kernel_count;
        if ((is_unmounted && !all_virtual && !is_stuck[i]) || !is_selected(request, thread))
            continue;
        if (is_unmounted)
            walk_unmounted(graph, thread);
        succeeded = ARRAY_APPEND(&shown, thread, 1);
    }
    dump->threads = arena_copy(graph->view->arena, shown.items, shown.count * sizeof *shown.items);
    dump->thread_count = shown.count;
    free(shown.items);
    return succeeded && dump->threads;
}
