/*
 * A future does not know who will complete it. So the search goes the other way: from each task
 * that is queued or running to its future, and on to the stages that depend on that.
 */
#include "analysis/tasks/task_parts.h"
#include "base/writer.h"

#define MOST_WRAPPERS 4
#define MOST_DEPENDENTS 100000
#define MOST_RUNNERS 64 /* of one future, so that the graph stays linear */

static struct source *source_at(struct wait_graph *graph, uint64_t future) {
    struct source *source = recall(graph, MEMO_SOURCE, future);
    if (source)
        return source;
    source = arena_copy(graph->view->arena, &(struct source){.future = future}, sizeof *source);
    return remember(graph, MEMO_SOURCE, future, source) ? source : NULL;
}

static const char *type_of(struct view *view, uint64_t object) {
    return object ? class_name(view, object_class(view, object)) ?: "" : "";
}

static bool is_pending(struct view *view, uint64_t future) {
    return is_null(object_get(view, word_of(future), "result"));
}

/* Such a stage needs only one of its sources. */
static bool is_either_stage(const char *type) {
    return starts_with(type, COMPLETABLE_FUTURE "$Or") ||
           starts_with(type, COMPLETABLE_FUTURE "$AnyOf");
}

/* Notes the future's waiters and its timeout, and lists the futures that need it. */
static void read_dependents(struct wait_graph *graph, struct source *source, address_list *later) {
    struct view *view = graph->view;
    size_t listed = later->count;
    uint64_t node = object_at(view, source->future, "stack");
    for (struct loop_check check = {0}; goes_on(&check, node) && check.steps < MOST_DEPENDENTS;) {
        uint64_t stage = object_at(view, node, "base") ?: node;
        uint64_t dependent = object_at(view, stage, "dep");
        if (!dependent)
            remember(graph, MEMO_SIGNALLER, node, source);
        else if (ends_with(type_of(view, object_at(view, stage, "fn")), "Future$Canceller"))
            source->times_out = true; /* orTimeout or completeOnTimeout */
        else if (!is_either_stage(type_of(view, stage)))
            graph->out_of_memory |= !ARENA_APPEND(view->arena, later, dependent);
        node = object_at(view, node, "next");
    }
    if (source->times_out)
        later->count = listed;
}

/* False if that is nothing new. */
static bool add_need(struct wait_graph *graph, struct source *source, struct pool *pool,
                     const struct thread_stack *runner) {
    thread_list *runners = &source->runners;
    if (source->pool || (runner && runners->count == MOST_RUNNERS) ||
        (runners->count && runners->items[runners->count - 1] == runner))
        return false;
    source->pool = pool;
    if (runner)
        add_to_list(graph, runners, runner);
    return true;
}

/* The future needs either that pool or that runner, and so do its dependents. */
static void spread_need(struct wait_graph *graph, uint64_t future, struct pool *pool,
                        const struct thread_stack *runner) {
    address_list later = {0};
    for (size_t next = 0; future; future = next < later.count ? later.items[next++] : 0) {
        struct source *source = is_pending(graph->view, future) ? source_at(graph, future) : NULL;
        if (source && add_need(graph, source, pool, runner))
            read_dependents(graph, source, &later);
    }
}

/* Only the JDK's adapters are opened: another task may well refer to a future to wait for it. */
static void note_queued(struct wait_graph *graph, uint64_t task, struct pool *pool) {
    struct view *view = graph->view;
    for (size_t i = 0; task && i < MOST_WRAPPERS; i++) {
        struct source *source = source_at(graph, task);
        if (source)
            add_need(graph, source, pool, NULL);
        spread_need(graph, object_at(view, task, "dep"), pool, NULL);
        task = object_at(view, object_at(view, task, "callable"), "task")
                   ?: object_at(view, task, "runnable");
    }
}

static void search_queues(struct wait_graph *graph) {
    struct task_index *index = task_index_of(graph);
    find_pools(graph);
    while (index->queues_read < index->pools.count) {
        struct pool *pool = index->pools.items[index->queues_read++];
        address_list tasks = queued_tasks(graph, pool);
        for (size_t i = 0; i < tasks.count; i++)
            note_queued(graph, tasks.items[i], pool);
    }
}

/* The class of the future that this frame is computing, or NULL. `callee` may be NULL. */
static const char *computed_class(const struct java_method *method,
                                  const struct java_method *callee) {
    if (!callee || !starts_with(method->name, CONCURRENT))
        return NULL;
    if (strcmp(method->name, CONCURRENT "ForkJoinTask.doExec") == 0)
        return starts_with(callee->class_name, COMPLETABLE_FUTURE) ||
                       ends_with(callee->class_name, "/CountedCompleter")
                   ? NULL
                   : FORK_JOIN_TASK;
    if (!starts_with(method->class_name, COMPLETABLE_FUTURE "$") ||
        is_either_stage(method->class_name) || starts_with(callee->method_name, "post"))
        return NULL;
    return strcmp(method->method_name, "tryFire") == 0 ||
                   (strcmp(method->method_name, "run") == 0 && strstr(method->name, "$Async"))
               ? COMPLETABLE_FUTURE
               : NULL;
}

static bool is_awaited_by(struct wait_graph *graph, const struct thread_stack *thread,
                          uint64_t future) {
    uint64_t awaited = thread->wait ? thread->wait->object.address : 0;
    const struct source *source = recall(graph, MEMO_SIGNALLER, awaited);
    return future == awaited || (source && source->future == future);
}

/*
 * The frame still needs its own future, to complete it. But a compiled frame also has those of the
 * methods that it has inlined, and then none can be told from the others.
 */
static uint64_t computed_future(struct wait_graph *graph, const struct thread_stack *thread,
                                const struct frame *frame, const char *class_name,
                                frame_object_list objects) {
    struct view *view = graph->view;
    uint64_t found = 0, awaited = 0;
    for (const struct frame_object *each = objects.items; each < objects.items + objects.count;
         each++) {
        if (each->frame->sp != frame->sp || each->frame->pc != frame->pc ||
            !class_ancestor_named(view, each->klass, class_name) ||
            (strcmp(class_name, FORK_JOIN_TASK) == 0 ? number_at(view, each->address, "status") < 0
                                                     : !is_pending(view, each->address)))
            continue;
        if (is_awaited_by(graph, thread, each->address))
            awaited = each->address;
        else if (found && found != each->address)
            return task_index_of(graph)->is_partial = true, 0;
        else
            found = each->address;
    }
    return found ?: frame->site->kind == FRAME_INTERPRETED ? awaited : 0;
}

/* Notes the waiters of the future on which the thread is parked. */
static void find_awaited_future(struct wait_graph *graph, const struct thread_stack *thread,
                                frame_object_list objects) {
    for (size_t i = 0; i < objects.count && thread->wait &&
                       !recall(graph, MEMO_SIGNALLER, thread->wait->object.address);
         i++) {
        uint64_t future = objects.items[i].address;
        struct source *source = !recall(graph, MEMO_SOURCE, future) &&
                                        is_instance(graph->view, future, COMPLETABLE_FUTURE)
                                    ? source_at(graph, future)
                                    : NULL;
        if (source)
            read_dependents(graph, source, &(address_list){0});
    }
}

static void note_running(struct wait_graph *graph, const struct thread_stack *thread) {
    const struct java_method *callee = NULL;
    frame_object_list objects = {0};
    size_t count = thread->virtual_frame_count ?: thread->frame_count;
    for (const struct frame *frame = thread->frames; frame < thread->frames + count; frame++) {
        const struct java_method *method = frame->site->method;
        const char *class_name = method ? computed_class(method, callee) : NULL;
        callee = method ?: callee;
        if (!class_name)
            continue;
        if (!objects.count) {
            if (!(objects = rationed_frame_objects(graph, thread)).count)
                return;
            find_awaited_future(graph, thread, objects);
        }
        uint64_t future = computed_future(graph, thread, frame, class_name, objects);
        struct source *source = future ? source_at(graph, future) : NULL;
        if (source && strcmp(class_name, FORK_JOIN_TASK) == 0)
            add_need(graph, source, NULL, thread);
        else if (source)
            spread_need(graph, future, NULL, thread);
    }
}

static bool is_known(const struct source *source) {
    return source && (source->pool || source->runners.count || source->times_out);
}

static const struct source *find_source(struct wait_graph *graph, enum task_memo memo,
                                        uint64_t address) {
    struct task_index *index = task_index_of(graph);
    search_queues(graph);
    const struct source *source = recall(graph, memo, address);
    while (!(source && source->pool) && index->run < graph->count)
        note_running(graph, &graph->threads[index->run++]);
    source = recall(graph, memo, address);
    if (!is_known(source) && index->is_partial)
        note_search_gap(graph, "not every task could be searched for a future that a thread "
                               "waits for");
    return source;
}

const struct source *source_of_task(struct wait_graph *graph, uint64_t task) {
    return find_source(graph, MEMO_SOURCE, task);
}

/* A future without a source is found only to name it, which is not worth many walks. */
const struct source *source_of_signaller(struct wait_graph *graph,
                                         const struct thread_stack *thread) {
    const size_t most_named = 16;
    uint64_t signaller = thread->wait->object.address;
    if (!find_source(graph, MEMO_SIGNALLER, signaller) &&
        task_index_of(graph)->unknown_futures.count < most_named)
        find_awaited_future(graph, thread, frame_objects(graph, thread));
    return recall(graph, MEMO_SIGNALLER, signaller);
}
