/* What the files of this folder share. */
#pragma once

#include "analysis/tasks/tasks.h"
#include "hotspot/objects/objects.h"

#define CONCURRENT "java.util.concurrent."
#define COMPLETABLE_FUTURE "java/util/concurrent/CompletableFuture"
#define FORK_JOIN_TASK "java/util/concurrent/ForkJoinTask"

enum { AS_THREAD_END = 8, AS_RESULT, AS_QUEUED_TASK };

/* What the graph's memo has for an address. These lie above its bits. */
enum task_memo {
    MEMO_INDEX = 0x70,
    MEMO_POOL,      /* of a pool's object, or of a worker's thread_stack */
    MEMO_SOURCE,    /* of a future */
    MEMO_SIGNALLER, /* the source of the future that it waits for */
    MEMO_JOINED,    /* the virtual thread that counts a latch down as it ends */
};

static inline void *recall(const struct wait_graph *graph, enum task_memo memo, uint64_t address) {
    return address_map_get(&graph->memo, address ^ (uint64_t)memo << 56);
}

static inline bool remember(struct wait_graph *graph, enum task_memo memo, uint64_t address,
                            const void *value) {
    graph->out_of_memory |= !address_map_put(&graph->memo, address ^ (uint64_t)memo << 56, value);
    return !graph->out_of_memory;
}

static inline bool is_instance(struct view *view, uint64_t object, const char *class_name) {
    return object && class_ancestor_named(view, object_class(view, object), class_name);
}

struct loop_check {
    uint64_t mark, steps;
};

/* False at the end of a linked list, and soon after it begins to repeat (Brent's algorithm). */
static inline bool goes_on(struct loop_check *check, uint64_t node) {
    if (!node || node == check->mark)
        return false;
    if (!(check->steps & (check->steps + 1)))
        check->mark = node;
    check->steps++;
    return true;
}

typedef ARENA_LIST(uint64_t) address_list;

struct pool {
    uint64_t object;
    const char *name; /* "the ThreadPoolExecutor <0x...>" */
    bool is_fork_join;
    uint64_t queue; /* or a ForkJoinPool's array of queues */
    thread_list workers;
    bool lacks_workers;            /* it counts some that were not found */
    bool can_grow;                 /* a later submission may start a worker */
    struct resource *queued_tasks; /* if a thread waits for one */
};

/* Each part is made when it is first needed. */
struct task_index {
    ARENA_LIST(struct pool *) pools;
    ARENA_LIST(struct resource *) unknown_futures;
    size_t pooled, run, joinable; /* how many of the graph's threads each search has seen */
    size_t queues_read;
    size_t walks;    /* of stacks, for the objects in their frames */
    bool is_partial; /* a limit has cut the search for tasks short */
};

/* pools.c */

/* Never NULL. */
struct task_index *task_index_of(struct wait_graph *graph);

/* As frame_objects, but empty once that has taken too long in a JVM that runs. */
frame_object_list rationed_frame_objects(struct wait_graph *graph,
                                         const struct thread_stack *thread);

/* Lists every pool that has a worker in a task. No other can keep a task waiting. */
void find_pools(struct wait_graph *graph);

/* Never NULL. */
struct pool *fork_join_pool(struct wait_graph *graph, uint64_t object);

/* task_queues.c */

/* In the order of the queue, if it has one. It sets the index's `is_partial` if they are too many.
 */
address_list queued_tasks(struct wait_graph *graph, const struct pool *pool);

/* Without scheduled tasks, unless they are known to be due. */
uint64_t queue_length(struct wait_graph *graph, const struct pool *pool);

/* A number that changes when a worker takes a task, or when the collector moves the queue. */
uint64_t queue_position(struct view *view, const struct pool *pool);

/* Whether it accepts every task, so that its pool never grows past its core size. */
bool queue_is_unbounded(struct view *view, uint64_t queue);

/* future_sources.c */

/* What a future needs in order to complete. */
struct source {
    uint64_t future;
    struct pool *pool;   /* in whose queue it lies, or a task that it depends on */
    thread_list runners; /* of it, or of the tasks that it depends on */
    bool times_out;
};

/* For a FutureTask or a ForkJoinTask that names no runner. NULL if nothing is known. */
const struct source *source_of_task(struct wait_graph *graph, uint64_t task);

/* For the CompletableFuture on which the thread is parked. NULL if not even that is found. */
const struct source *source_of_signaller(struct wait_graph *graph,
                                         const struct thread_stack *thread);

/* starved_pools.c */

/* Whether a JVM that runs takes a task from the queue within moments of the stop. It may wait. */
bool serves_queue(struct wait_graph *graph, const struct pool *pool);

/* Adds the pool's workers, and what the first few of them do. */
void add_workers(struct wait_graph *graph, struct finding *finding, thread_list workers);
