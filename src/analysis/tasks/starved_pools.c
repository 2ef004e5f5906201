/* Pools in which no worker is free to serve the queue. */
#include "analysis/tasks/task_parts.h"
#include "base/writer.h"

#define MOST_EVIDENCE 4
#define MOST_FOLLOWED 8
#define WATCH_US 10000
#define WATCH_INTERVAL_US 1000

/* A sleep ends by itself, and a wait for a thread that computes is only a part of being busy. */
static bool is_blocked(const struct thread_stack *thread) {
    if (is_stuck(thread))
        return true;
    if (!thread->resource)
        return thread->java->state == JAVA_WAITING;
    for (size_t i = 0; i < MOST_FOLLOWED && thread->resource && thread->resource->holders.count;
         i++)
        thread = thread->resource->holders.items[0];
    if (thread->resource)
        return thread->resource->holders.count || thread->resource->has_unknown_holders ||
               thread->resource->kind > RESOURCE_EVENT;
    return thread->java && thread->java->state != JAVA_RUNNABLE;
}

static bool has_blocked_worker(const struct wait_graph *graph) {
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++)
        if (thread->java && is_blocked(thread) && runs_task(thread))
            return true;
    return false;
}

void add_workers(struct wait_graph *graph, struct finding *finding, thread_list workers) {
    for (size_t i = 0; i < MIN(workers.count, MOST_EVIDENCE); i++) {
        const struct thread_stack *worker = workers.items[i];
        const char *state = worker->resource ? worker->resource->state : NULL;
        finding_add_evidence(finding, "%s%s%s%s%s", wait_phrase(graph, worker), state ? "; " : "",
                             state ?: "", worker->pinned ? "; it is pinned: " : "",
                             worker->pinned ?: "");
    }
    finding_add_threads(finding, workers);
}

static void add_outside_waiters(struct wait_graph *graph, struct finding *finding,
                                const struct pool *pool) {
    struct resource *resource = pool->queued_tasks;
    thread_list others = {0};
    for (size_t i = 0; i < resource->waiters.count; i++)
        if (recall(graph, MEMO_POOL, (uintptr_t)resource->waiters.items[i]) != pool)
            add_to_list(graph, &others, resource->waiters.items[i]);
    if (others.count)
        finding_add_evidence(finding, "%s %s for its queued tasks", threads_phrase(graph, others),
                             plural(others.count, "waits", "wait"));
    finding_add_threads(finding, others);
    resource->finding = resource->finding ?: finding;
}

bool serves_queue(struct wait_graph *graph, const struct pool *pool) {
    uint64_t until_us = graph->debuggee->stop.released_us + WATCH_US;
    uint64_t position = queue_position(graph->view, pool);
    while (!graph->view->is_still) {
        AUTO_VIEW struct view view;
        view_open_later(&view, graph->view);
        bool is_last = monotonic_us() >= until_us;
        if (queue_position(&view, pool) != position)
            return no_collection_since(&view, graph->debuggee->capture.heap.collections);
        if (is_last)
            break;
        usleep(WATCH_INTERVAL_US);
    }
    return false;
}

static void note_as_symptom(struct finding *finding, thread_list workers) {
    for (size_t i = 0; i < workers.count; i++) {
        struct resource *resource = workers.items[i]->resource;
        if (resource && resource->waiters.count > workers.count / 2)
            resource->symptom = finding;
    }
}

static void report_pool(struct wait_graph *graph, const struct pool *pool) {
    size_t count = pool->workers.count, stuck = 0, on_own_pool = 0;
    for (size_t i = 0; i < count; i++) {
        const struct thread_stack *worker = pool->workers.items[i];
        if (!is_blocked(worker) || !runs_task(worker))
            return;
        stuck += is_stuck(worker);
        on_own_pool += worker->resource && worker->resource == pool->queued_tasks;
    }
    if (!count || pool->lacks_workers)
        return;
    bool is_proved = stuck == count && !pool->can_grow;
    uint64_t queued = queue_length(graph, pool);
    if (!is_proved && (!(queued || on_own_pool) || serves_queue(graph, pool)))
        return;
    const char *why = on_own_pool == count ? plural(count, "waits for a task in its own queue",
                                                    "wait for tasks in its own queue")
                      : stuck == count     ? plural(count, "is stuck", "are stuck")
                                           : plural(count, "is blocked", "are blocked");
    struct finding *finding =
        finding_add(graph->findings, FINDING_STARVED_POOL,
                    is_proved ? proof_of(graph) : SEVERITY_SUSPECT, "%s of %s %s%s",
                    count == 1   ? "the only worker"
                    : count == 2 ? "both workers"
                                 : graph_text(graph, "all %zu workers", count),
                    pool->name, why,
                    queued ? graph_text(graph, "; %" PRIu64 " %s queued", queued,
                                        plural(queued, "task is", "tasks are"))
                           : "");
    add_workers(graph, finding, pool->workers);
    if (on_own_pool && on_own_pool < count)
        finding_add_evidence(finding, "%zu of them %s for a task in the pool's own queue",
                             on_own_pool, plural(on_own_pool, "waits", "wait"));
    if (pool->queued_tasks)
        add_outside_waiters(graph, finding, pool);
    else if (!is_proved)
        note_as_symptom(finding, pool->workers);
    if (pool->can_grow)
        finding_add_evidence(finding, "the pool may still grow, but only when more is submitted");
    else if (!is_proved)
        finding_add_evidence(finding, "it is not known whether these waits will end");
    finding->next = on_own_pool
                        ? pool->queued_tasks->next
                        : "Look at what the workers wait for. Give those waits a timeout, or move "
                          "the tasks that block to a pool of their own.";
}

void report_starved_pools(struct wait_graph *graph) {
    if (!has_blocked_worker(graph))
        return;
    find_pools(graph);
    const struct task_index *index = task_index_of(graph);
    for (size_t i = 0; i < index->pools.count; i++)
        report_pool(graph, index->pools.items[i]);
}
