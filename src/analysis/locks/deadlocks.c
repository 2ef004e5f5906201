#include "analysis/locks/wait_graph.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/threads/virtual_threads.h"

typedef ARRAY_OF(struct deadlock) deadlocks;

/* It will end by itself. The first updates of JDK 21 have no state for that in a virtual thread. */
static bool has_timeout(const struct thread_stack *thread) {
    return thread->wait && thread->wait->state == LOCK_PARKED_FOR &&
           (thread->java->state == JAVA_TIMED_WAITING ||
            has_frame_named(thread, PREFIX_VIRTUAL_TIMED_PARK));
}

static const struct thread_stack *blocker_of(const struct thread_stack *thread) {
    return !thread->owner || has_timeout(thread) ? NULL : thread->owner;
}

static struct deadlock *add_deadlock(struct wait_graph *graph, deadlocks *found,
                                     enum deadlock_kind kind, size_t room) {
    const struct thread_stack **items = arena_array(graph->view->arena, room, sizeof(void *));
    struct deadlock *deadlock = items ? ARRAY_PUSH(found) : NULL;
    if (deadlock)
        *deadlock = (struct deadlock){kind, {items, 0}};
    return deadlock;
}

/* It starts at its first thread in the dump's order. */
static bool add_cycle(struct wait_graph *graph, deadlocks *found,
                      const struct thread_stack *member) {
    const struct thread_stack *first = member;
    size_t length = 1;
    for (const struct thread_stack *each = member->owner; each != member;
         each = each->owner, length++)
        first = MIN(first, each);
    struct deadlock *cycle = add_deadlock(graph, found, DEADLOCK_CYCLE, length);
    for (; cycle && cycle->threads.count < length; first = first->owner)
        cycle->threads.items[cycle->threads.count++] = first;
    return cycle != NULL;
}

/* Each thread waits for one other at most, so one pass from each finds every cycle. */
static bool find_cycles(struct wait_graph *graph, deadlocks *found) {
    AUTO_FREE size_t *reached_from = calloc(graph->count + 1, sizeof *reached_from);
    for (size_t start = 1; reached_from && start <= graph->count; start++) {
        const struct thread_stack *thread = &graph->threads[start - 1];
        for (; thread && !reached_from[thread - graph->threads]; thread = blocker_of(thread))
            reached_from[thread - graph->threads] = start;
        if (thread && reached_from[thread - graph->threads] == start &&
            !add_cycle(graph, found, thread))
            return false;
    }
    return reached_from != NULL;
}

/* The unmounted thread that must run before this one can, or NULL. */
static const struct thread_stack *needed_unmounted(const struct wait_graph *graph,
                                                   const struct thread_stack *thread) {
    for (size_t steps = 0; thread && !thread->java->is_virtual && steps < graph->kernel_count;
         steps++)
        thread = has_timeout(thread) ? NULL : thread->owner ?: thread->taker;
    return thread && thread->java->is_virtual ? thread : NULL;
}

static void add_once(struct thread_list *list, const struct thread_stack *thread) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == thread)
            return;
    list->items[list->count++] = thread;
}

static bool find_pinned_carriers(struct wait_graph *graph, deadlocks *found) {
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
            return true;
        stuck++;
        parallelism = carrier_parallelism(view, thread->java);
    }
    if (!parallelism || (int64_t)stuck < parallelism)
        return true;
    struct deadlock *hang = add_deadlock(graph, found, DEADLOCK_PINNED, 2 * graph->kernel_count);
    for (size_t i = 0; hang && i < graph->kernel_count; i++)
        if (graph->threads[i].java && graph->threads[i].java->mounted &&
            needed_unmounted(graph, &graph->threads[i]))
            add_once(&hang->threads, &graph->threads[i]);
    for (size_t i = 0, pinned = hang ? hang->threads.count : 0; i < pinned; i++)
        add_once(&hang->threads, needed_unmounted(graph, hang->threads.items[i]));
    return hang != NULL;
}

bool find_deadlocks(struct wait_graph *graph) {
    struct diagnosis *diagnosis = graph->diagnosis;
    deadlocks found = {0};
    bool succeeded = find_cycles(graph, &found) &&
                     (!jvm_has_virtual_threads(graph->view) || find_pinned_carriers(graph, &found));
    diagnosis->deadlocks =
        arena_copy(graph->view->arena, found.items, found.count * sizeof *found.items);
    diagnosis->deadlock_count = found.count;
    free(found.items);
    return succeeded && diagnosis->deadlocks;
}
