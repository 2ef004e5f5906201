/* The tasks that wait in a pool. The JDK's queues, and their subclasses, are told by their fields.
 */
#include "analysis/tasks/task_parts.h"

#define MOST_TASKS 1000000
#define MOST_QUEUES 65536
/* A JVM that runs may be held for this search, so it is kept in proportion to the dump. */
#define FEW_TASKS 1024
#define TASKS_PER_THREAD 4

struct listing {
    struct wait_graph *graph;
    address_list tasks;
    uint64_t steps; /* that are left */
};

static bool may_step(struct listing *listing) {
    if (!listing->steps)
        task_index_of(listing->graph)->is_partial = true;
    return listing->steps && listing->steps--;
}

static void add_task(struct listing *listing, uint64_t task) {
    struct wait_graph *graph = listing->graph;
    graph->out_of_memory |= task && !ARENA_APPEND(graph->view->arena, &listing->tasks, task);
}

static void list_ring(struct listing *listing, uint64_t array, uint32_t first, uint64_t count) {
    struct view *view = listing->graph->view;
    uint64_t length = array_length(view, array);
    for (uint64_t i = 0; i < MIN(count, length) && may_step(listing); i++)
        add_task(listing, array_element(view, array, (first + i) % length));
}

static uint64_t work_queue_length(struct view *view, uint64_t queue) {
    int32_t length = (int32_t)(number_at(view, queue, "top") - number_at(view, queue, "base"));
    return (uint64_t)MAX(length, 0);
}

static struct word recorded_length(struct view *view, uint64_t queue) {
    struct word count = object_get(view, word_of(queue), "count");
    if (!is_read(count))
        return object_get(view, word_of(queue), "size");
    return class_field_inherited(view, object_class(view, queue), "count").type == 'L'
               ? object_get(view, count, "value")
               : count;
}

static void list_blocking_queue(struct listing *listing, uint64_t queue) {
    struct view *view = listing->graph->view;
    uint64_t array = object_at(view, queue, "items") ?: object_at(view, queue, "queue");
    if (array)
        list_ring(listing, array, (uint32_t)number_at(view, queue, "takeIndex"),
                  recorded_length(view, queue).value);
    uint64_t node = object_at(view, queue, "head") ?: object_at(view, queue, "first");
    for (struct loop_check check = {0}; goes_on(&check, node) && may_step(listing);
         node = object_at(view, node, "next")) {
        uint64_t item = object_at(view, node, "item");
        if (item != node) /* as in a LinkedTransferQueue's node that has been taken */
            add_task(listing, item);
    }
}

address_list queued_tasks(struct wait_graph *graph, const struct pool *pool) {
    struct view *view = graph->view;
    struct listing listing = {graph, .steps = debuggee_runs(graph->debuggee)
                                                  ? FEW_TASKS + TASKS_PER_THREAD * graph->count
                                                  : MOST_TASKS};
    if (!pool->is_fork_join) {
        list_blocking_queue(&listing, pool->queue);
        return listing.tasks;
    }
    for (uint64_t i = MIN(array_length(view, pool->queue), MOST_QUEUES); i-- > 0;) {
        uint64_t queue = array_element(view, pool->queue, i);
        list_ring(&listing, object_at(view, queue, "array"),
                  (uint32_t)number_at(view, queue, "base"), work_queue_length(view, queue));
    }
    return listing.tasks;
}

/* System.nanoTime is the monotonic clock, of which a core has no record. */
static uint64_t count_due_tasks(struct wait_graph *graph, const struct pool *pool) {
    if (!debuggee_runs(graph->debuggee))
        return 0;
    address_list tasks = queued_tasks(graph, pool);
    uint64_t due = 0, now_us = monotonic_us();
    for (size_t i = 0; i < tasks.count; i++) {
        struct word time = object_get(graph->view, word_of(tasks.items[i]), "time");
        due += is_read(time) && time.value / 1000 < now_us;
    }
    return due;
}

static bool is_delay_queue(struct view *view, uint64_t queue) {
    return is_instance(view, queue,
                       "java/util/concurrent/ScheduledThreadPoolExecutor$DelayedWorkQueue");
}

uint64_t queue_length(struct wait_graph *graph, const struct pool *pool) {
    struct view *view = graph->view;
    if (pool->is_fork_join) {
        uint64_t sum = 0;
        for (uint64_t i = MIN(array_length(view, pool->queue), MOST_QUEUES); i-- > 0;)
            sum += work_queue_length(view, array_element(view, pool->queue, i));
        return sum;
    }
    if (is_delay_queue(view, pool->queue))
        return count_due_tasks(graph, pool);
    struct word length = recorded_length(view, pool->queue);
    return is_read(length) ? (uint64_t)MAX((int32_t)length.value, 0)
                           : queued_tasks(graph, pool).count;
}

uint64_t queue_position(struct view *view, const struct pool *pool) {
    uint64_t queue = pool->queue, sum = 0;
    if (!pool->is_fork_join)
        return object_at(view, queue, "head") + object_at(view, queue, "first") +
               (uint64_t)number_at(view, queue, "takeIndex") +
               (object_at(view, queue, "queue")
                    ? array_element(view, object_at(view, queue, "queue"), 0)
                    : 0);
    for (uint64_t i = MIN(array_length(view, queue), MOST_QUEUES); i-- > 0;)
        sum += (uint64_t)number_at(view, array_element(view, queue, i), "base");
    return sum;
}

/* A subclass may refuse a task so that its pool grows, as Tomcat's does. */
bool queue_is_unbounded(struct view *view, uint64_t queue) {
    const char *name = queue ? class_java_name(view, object_class(view, queue)) ?: "" : "";
    return starts_with(name, CONCURRENT) &&
           (number_at(view, queue, "capacity") == INT32_MAX || is_delay_queue(view, queue) ||
            strstr(name, ".PriorityBlockingQueue") || strstr(name, ".LinkedTransferQueue"));
}
