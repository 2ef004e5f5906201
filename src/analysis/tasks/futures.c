/* Future.get and join, of a FutureTask, a ForkJoinTask or a CompletableFuture. */
#include "analysis/tasks/task_parts.h"
#include "base/writer.h"

#define FUTURE_TASK "java/util/concurrent/FutureTask"
#define MOST_EVIDENCE 4

/* Whether the wait on a task or a Signaller is over, although its thread may not have woken. */
static bool is_released(struct view *view, uint64_t blocker) {
    if (class_is_named(view, object_class(view, blocker), COMPLETABLE_FUTURE "$Signaller"))
        return is_null(object_get(view, word_of(blocker), "thread"));
    return is_instance(view, blocker, FUTURE_TASK) ? number_at(view, blocker, "state") != 0
                                                   : number_at(view, blocker, "status") < 0;
}

static void wait_for_pool(struct wait_graph *graph, struct thread_stack *thread,
                          struct pool *pool) {
    struct resource *resource = wait_for(graph, thread, pool->object, AS_QUEUED_TASK);
    if (resource->name)
        return;
    pool->queued_tasks = resource;
    resource->kind = RESOURCE_EVENT;
    resource->name = graph_text(graph, "a task in the queue of %s", pool->name);
    resource->relation = "served by";
    resource->holders = pool->workers;
    resource->needs_any = true;
    resource->lacks_holder = pool->lacks_workers;
    resource->has_unknown_holders = pool->lacks_workers || pool->can_grow;
    resource->next = "Do not let a task wait for another task of the same pool, or hold a lock "
                     "while you wait for one. Chain the tasks, or give the inner ones a pool of "
                     "their own.";
    graph->lacks_owner |= pool->lacks_workers;
}

/* NULL if the future has been described already. */
static struct resource *wait_for_result(struct wait_graph *graph, struct thread_stack *thread,
                                        uint64_t future, const char *type) {
    struct resource *resource =
        wait_for(graph, thread, future ?: thread->wait->object.address, AS_RESULT);
    if (resource->name)
        return NULL;
    resource->kind = RESOURCE_EVENT;
    resource->object = thread->wait->object.address;
    resource->name = future
                         ? graph_text(graph, "the result of %s", object_phrase(graph, type, future))
                         : graph_text(graph, "the result of a %s", type);
    resource->relation = "computed by";
    resource->next = "Do not wait for a task while holding what it needs, and give the wait a "
                     "timeout.";
    return resource;
}

static void wait_for_source(struct wait_graph *graph, struct thread_stack *thread, uint64_t future,
                            const char *type, const struct source *source) {
    if (source && source->pool && !source->times_out) {
        wait_for_pool(graph, thread, source->pool);
        return;
    }
    struct resource *resource = wait_for_result(graph, thread, future, type);
    if (!resource)
        return;
    if (source && source->times_out) {
        resource->state = "it has a timeout of its own";
    } else if (source && source->runners.count) {
        resource->holders = source->runners;
    } else {
        resource->has_unknown_holders = true;
        struct task_index *index = task_index_of(graph);
        resource->state =
            index->is_partial
                ? "what should complete it was not found, but not every task could be searched"
                : "no thread or queued task is known to complete it";
        resource->next = "If this wait lasts, find the code that should complete the future, and "
                         "check that it does so when it fails or its task is discarded too.";
        graph->out_of_memory |=
            !ARENA_APPEND(graph->view->arena, &index->unknown_futures, resource);
    }
}

/* A task with a thread of its own names that even before it begins to run. */
static void wait_for_task(struct wait_graph *graph, struct thread_stack *thread, const char *type) {
    struct view *view = graph->view;
    uint64_t task = thread->wait->object.address;
    uint64_t runner = object_at(view, task, "runner") ?: object_at(view, task, "thread");
    bool is_done = is_released(view, task);
    if (!is_done && !runner) {
        wait_for_source(graph, thread, task, type, source_of_task(graph, task));
        return;
    }
    struct resource *resource = wait_for_result(graph, thread, task, type);
    if (resource && !is_done)
        add_holder(graph, resource, thread_of_object(graph, runner));
}

static void wait_for_stage(struct wait_graph *graph, struct thread_stack *thread) {
    if (is_released(graph->view, thread->wait->object.address)) {
        wait_for_result(graph, thread, 0, "CompletableFuture");
        return;
    }
    const struct source *source = source_of_signaller(graph, thread);
    wait_for_source(graph, thread, source ? source->future : 0, "CompletableFuture", source);
}

bool resolve_future(struct wait_graph *graph, struct thread_stack *thread) {
    struct view *view = graph->view;
    const struct frame_lock *wait = thread->wait;
    if (!wait || !wait->object.address || !wait->object.type ||
        ends_with(wait->object.type, "$ConditionObject"))
        return false;
    bool is_parked = wait->state == LOCK_PARKED_FOR;
    if (strcmp(wait->object.type, CONCURRENT "CompletableFuture$Signaller") == 0)
        wait_for_stage(graph, thread);
    else if (is_parked && java_frame_named(thread, CONCURRENT "FutureTask.", WAIT_DEPTH) &&
             is_instance(view, wait->object.address, FUTURE_TASK))
        wait_for_task(graph, thread, "FutureTask");
    else if ((is_parked || wait->state == LOCK_WAITED_ON) &&
             java_frame_named(thread, CONCURRENT "ForkJoinTask.", is_parked ? WAIT_DEPTH : 3) &&
             is_instance(view, wait->object.address, FORK_JOIN_TASK))
        wait_for_task(graph, thread, "ForkJoinTask");
    else
        return false;
    return true;
}

/* A reply from the network completes a future in this way too, so it is only a note. */
void report_unknown_futures(struct wait_graph *graph) {
    const struct task_index *index = task_index_of(graph);
    thread_list waiters = {0};
    if (!index->unknown_futures.count)
        return;
    /* In a JVM that runs, a task may have been taken and finished while it was searched for. */
    AUTO_VIEW struct view later;
    view_open_later(&later, graph->view);
    for (size_t i = 0; i < index->unknown_futures.count; i++) {
        const struct resource *resource = index->unknown_futures.items[i];
        if (!graph->view->is_still && is_released(&later, resource->object))
            continue;
        for (size_t j = 0; !resource->finding && j < resource->waiters.count; j++)
            if (!resource->waiters.items[j]->has_timeout &&
                !is_idle_thread(graph, resource->waiters.items[j]))
                add_to_list(graph, &waiters, resource->waiters.items[j]);
    }
    if (!waiters.count)
        return;
    struct finding *finding = finding_add(
        graph->findings, FINDING_CONTENTION, SEVERITY_NOTE,
        "%s %s that no thread or queued task is known to complete", threads_phrase(graph, waiters),
        plural(waiters.count, "waits for a future", "wait for futures"));
    for (size_t i = 0; i < MIN(waiters.count, MOST_EVIDENCE); i++)
        finding_add_evidence(finding, "%s", wait_phrase(graph, waiters.items[i]));
    if (index->is_partial)
        finding_add_evidence(finding, "not every task could be searched");
    finding_add_threads(finding, waiters);
    finding->next = waiters.items[0]->resource->next;
}
