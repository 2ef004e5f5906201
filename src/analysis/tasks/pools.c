/* Finds thread pools from their workers, and reads their sizes. */
#include "analysis/tasks/task_parts.h"
#include "base/writer.h"
#include "hotspot/threads/virtual_threads.h"

#define MOST_WORKERS 100000
#define MOST_BUCKETS 400000
#define MOST_WALKS 128
/* `runWorker` lies within so many Java frames of a thread's start. */
#define WORKER_DEPTH 12
/* ThreadPoolExecutor's COUNT_MASK, and ForkJoinPool's SMASK and TC_SHIFT */
#define WORKER_COUNT_MASK ((1 << 29) - 1)
#define PARALLELISM_MASK 0xffff
#define TOTAL_COUNT_SHIFT 32

struct task_index *task_index_of(struct wait_graph *graph) {
    static _Thread_local struct task_index discarded;
    struct task_index *index = recall(graph, MEMO_INDEX, 0);
    if (index)
        return index;
    index = arena_alloc(graph->view->arena, sizeof *index);
    return remember(graph, MEMO_INDEX, 0, index) ? index : memset(&discarded, 0, sizeof discarded);
}

frame_object_list rationed_frame_objects(struct wait_graph *graph,
                                         const struct thread_stack *thread) {
    struct task_index *index = task_index_of(graph);
    if (graph->view->is_still || index->walks++ < MOST_WALKS)
        return frame_objects(graph, thread);
    index->is_partial = true;
    return (frame_object_list){0};
}

/* The `runWorker` of a worker that is in a task. A carrier's own frames do not count. */
static const struct java_method *working_method(const struct thread_stack *thread) {
    const struct java_method *found = NULL;
    size_t count = !thread->java           ? 0
                   : thread->java->mounted ? thread->virtual_frame_count
                                           : thread->frame_count;
    for (size_t depth = 0; count-- > 0 && (found || depth < WORKER_DEPTH);) {
        const struct java_method *method = thread->frames[count].site->method;
        if (!method)
            continue;
        if (found && method->class_address != found->class_address)
            return starts_with(method->name, CONCURRENT "locks.") ||
                           strstr(method->class_name, "Unsafe")
                       ? NULL
                       : found;
        if (found && (strcmp(method->method_name, "getTask") == 0 ||
                      strcmp(method->method_name, "awaitWork") == 0))
            return NULL;
        if (strcmp(method->method_name, "runWorker") == 0)
            found = method;
        depth++;
    }
    return NULL;
}

bool runs_task(const struct thread_stack *thread) {
    return working_method(thread) != NULL;
}

static struct pool *add_pool(struct wait_graph *graph, uint64_t object, const char *type) {
    static _Thread_local struct pool discarded;
    struct task_index *index = task_index_of(graph);
    struct pool *pool = arena_copy(
        graph->view->arena,
        &(struct pool){.object = object, .name = object_phrase(graph, type, object)}, sizeof *pool);
    if (remember(graph, MEMO_POOL, object, pool) &&
        ARENA_APPEND(graph->view->arena, &index->pools, pool))
        return pool;
    graph->out_of_memory = true;
    return memset(&discarded, 0, sizeof discarded);
}

/* A thread works for one pool, and damaged objects may name it twice. */
static void add_worker(struct wait_graph *graph, struct pool *pool, uint64_t thread_object) {
    struct thread_stack *worker =
        thread_with_id(graph, number_at(graph->view, thread_object, "tid"));
    if (worker && !recall(graph, MEMO_POOL, (uintptr_t)worker) &&
        remember(graph, MEMO_POOL, (uintptr_t)worker, pool))
        add_to_list(graph, &pool->workers, worker);
}

static int compare_workers(const void *left, const void *right) {
    const struct thread_stack *a = *(const struct thread_stack *const *)left;
    const struct thread_stack *b = *(const struct thread_stack *const *)right;
    return (a > b) - (a < b);
}

static void close_workers(struct pool *pool, int64_t counted) {
    pool->lacks_workers = counted != (int64_t)pool->workers.count;
    if (pool->workers.count)
        qsort(pool->workers.items, pool->workers.count, sizeof(void *), compare_workers);
}

/* Before it had a field for its parallelism, `ctl` counted the workers from minus that. */
struct pool *fork_join_pool(struct wait_graph *graph, uint64_t object) {
    struct view *view = graph->view;
    struct pool *pool = recall(graph, MEMO_POOL, object);
    if (pool)
        return pool;
    pool = add_pool(graph, object, "ForkJoinPool");
    pool->is_fork_join = true;
    pool->queue = object_at(view, object, "queues") ?: object_at(view, object, "workQueues");
    for (uint64_t i = MIN(array_length(view, pool->queue), MOST_WORKERS); i-- > 0;)
        add_worker(graph, pool, object_at(view, array_element(view, pool->queue, i), "owner"));
    int64_t total = (int16_t)(number_at(view, object, "ctl") >> TOTAL_COUNT_SHIFT);
    struct word parallelism = object_get(view, word_of(object), "parallelism");
    if (!is_read(parallelism)) {
        struct word mode = object_get(view, word_of(object), "mode");
        parallelism.value =
            is_read(mode) ? mode.value : (uint64_t)number_at(view, object, "config");
        parallelism.value &= PARALLELISM_MASK;
        total += (int64_t)parallelism.value;
    }
    pool->can_grow = total < (int64_t)parallelism.value;
    close_workers(pool, total);
    return pool;
}

/* `klass` declares the fields. It need not be the JDK's, since servers have copies of that. */
static struct word declared(struct view *view, uint64_t object, uint64_t klass, const char *name) {
    return object_field(view, object, class_field(view, klass, name));
}

static void add_executor(struct wait_graph *graph, uint64_t object, uint64_t klass) {
    struct view *view = graph->view;
    if (recall(graph, MEMO_POOL, object))
        return;
    struct word control = object_get(view, declared(view, object, klass, "ctl"), "value");
    struct word core = declared(view, object, klass, "corePoolSize");
    struct word most = declared(view, object, klass, "maximumPoolSize");
    if (!is_read(control) || !is_read(core) || !is_read(most))
        return;
    struct pool *pool = add_pool(graph, object, "ThreadPoolExecutor");
    pool->queue = declared(view, object, klass, "workQueue").value;
    uint64_t set = declared(view, object, klass, "workers").value;
    uint64_t table = object_at(view, object_at(view, set, "map"), "table");
    uint64_t count = control.value & WORKER_COUNT_MASK, steps = MIN(2 * count, MOST_WORKERS);
    struct java_field thread = {0};
    for (uint64_t i = MIN(array_length(view, table), MOST_BUCKETS); i-- > 0;) {
        for (uint64_t node = array_element(view, table, i); node && steps;
             node = object_at(view, node, "next"), steps--) {
            uint64_t worker = object_at(view, node, "key");
            if (worker && !thread.offset)
                thread = class_field(view, object_class(view, worker), "thread");
            add_worker(graph, pool, object_in_field(view, worker, thread));
        }
    }
    bool is_running = (int32_t)control.value < 0;
    pool->can_grow = is_running && (count < core.value ||
                                    (count < most.value && !queue_is_unbounded(view, pool->queue)));
    close_workers(pool, (int64_t)count);
}

static void find_executor(struct wait_graph *graph, const struct thread_stack *thread,
                          uint64_t klass) {
    struct view *view = graph->view;
    uint64_t object = acting_thread(thread)->object;
    uint64_t worker = object_at(view, object, "target")
                          ?: object_at(view, object_at(view, object, "holder"), "task");
    uint64_t executor = object_at(view, worker, "this$0");
    if (executor && class_extends(view, object_class(view, executor), klass)) {
        add_executor(graph, executor, klass);
        return;
    }
    /* A thread factory has wrapped the worker. The outermost frames are the pool's. */
    frame_object_list objects = rationed_frame_objects(graph, thread);
    for (size_t i = objects.count; i-- > 0 && !recall(graph, MEMO_POOL, (uintptr_t)thread);)
        if (class_extends(view, objects.items[i].klass, klass))
            add_executor(graph, objects.items[i].address, klass);
}

void find_pools(struct wait_graph *graph) {
    struct view *view = graph->view;
    struct task_index *index = task_index_of(graph);
    for (; index->pooled < graph->count && !view->is_collecting; index->pooled++) {
        const struct thread_stack *thread = &graph->threads[index->pooled];
        const struct java_method *method = working_method(thread);
        if (!method || recall(graph, MEMO_POOL, (uintptr_t)thread))
            continue;
        uint64_t pool = object_at(view, acting_thread(thread)->object, "pool");
        if (pool && !is_carrier(view, acting_thread(thread)))
            fork_join_pool(graph, pool);
        else if (!pool && ends_with(method->class_name, "Executor"))
            find_executor(graph, thread, method->class_address);
    }
}
