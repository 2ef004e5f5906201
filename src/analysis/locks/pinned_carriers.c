/* A deadlock with no cycle: every carrier is pinned, and waits for a thread that needs one. */
#include "analysis/locks/wait_graph.h"
#include "hotspot/threads/virtual_threads.h"

/* The unmounted thread that must run before this one can, or NULL. */
static const struct thread_stack *needed_unmounted(const struct wait_graph *graph,
                                                   const struct thread_stack *thread) {
    for (size_t steps = 0;
         thread && thread->java && !thread->java->is_virtual && steps < graph->kernel_count;
         steps++)
        thread = thread->has_timeout ? NULL : thread->owner ?: thread->taker;
    return thread && thread->java && thread->java->is_virtual ? thread : NULL;
}

static void add_once(struct wait_graph *graph, thread_list *list,
                     const struct thread_stack *thread) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == thread)
            return;
    add_to_list(graph, list, thread);
}

void find_pinned_carriers(struct wait_graph *graph) {
    struct view *view = graph->view;
    size_t stuck = 0;
    int64_t parallelism = 0;
    for (const struct thread_stack *thread = graph->threads;
         thread < graph->threads + graph->kernel_count; thread++) {
        if (!thread->java || !is_carrier(view, thread->java))
            continue;
        /* The scheduler wakes no idle spare while enough carriers count as active. */
        if (!thread->java->mounted && thread->java->state != JAVA_RUNNABLE)
            continue;
        if (!needed_unmounted(graph, thread))
            return;
        stuck++;
        parallelism = carrier_parallelism(view, thread->java);
    }
    if (!parallelism || (int64_t)stuck < parallelism)
        return;
    struct deadlock hang = {.kind = DEADLOCK_PINNED};
    for (size_t i = 0; i < graph->kernel_count; i++)
        if (graph->threads[i].java && graph->threads[i].java->mounted &&
            needed_unmounted(graph, &graph->threads[i]))
            add_to_list(graph, &hang.threads, &graph->threads[i]);
    for (size_t i = 0, pinned = hang.threads.count; i < pinned; i++)
        add_once(graph, &hang.threads, needed_unmounted(graph, hang.threads.items[i]));
    if (hang.threads.count)
        graph->out_of_memory |= !ARENA_APPEND(view->arena, &graph->diagnosis->deadlocks, hang);
}
