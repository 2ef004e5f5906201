/* A deadlock with no cycle: every carrier is pinned, and waits for a thread that needs one. */
#include "analysis/locks/wait_graph.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/virtual_threads.h"

#define MOST_FOLLOWED 1000

/* An unmounted thread that must run before this one can, or NULL. */
// NOLINTNEXTLINE(misc-no-recursion): MOST_FOLLOWED bounds it
static const struct thread_stack *follow(struct address_map *known,
                                         const struct thread_stack *thread, size_t depth) {
    if (!thread || !thread->java || thread->java->is_virtual)
        return thread && thread->java ? thread : NULL;
    const struct resource *resource = thread->resource;
    if (thread->has_timeout || depth == MOST_FOLLOWED)
        return NULL;
    if (!resource || !resource->holders.count)
        return follow(known, thread->taker, depth + 1);
    const void *answer = address_map_get(known, (uintptr_t)resource);
    if (answer || !address_map_put(known, (uintptr_t)resource, known))
        return answer == known ? NULL : answer;
    const struct thread_stack *needed = NULL;
    if (resource->needs_any && resource->has_unknown_holders)
        return NULL;
    for (size_t i = 0; i < resource->holders.count && (resource->needs_any || !needed); i++) {
        const struct thread_stack *holder = resource->holders.items[i];
        const struct thread_stack *next = follow(known, holder, depth + 1);
        if (!next && resource->needs_any && !is_stuck(holder))
            return NULL;
        needed = needed ?: next;
    }
    if (needed)
        address_map_put(known, (uintptr_t)resource, needed);
    return needed;
}

static void add_once(struct wait_graph *graph, thread_list *list,
                     const struct thread_stack *thread) {
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i] == thread)
            return;
    add_to_list(graph, list, thread);
}

/* Around some blocking calls a carrier stops counting as active (CarrierThread.beginBlocking). */
static bool is_compensated(struct view *view, const struct java_thread *carrier) {
    return number_at(view, carrier->object, "blocking") ||
           number_at(view, carrier->object, "compensating");
}

thread_list occupied_carriers(struct wait_graph *graph) {
    struct view *view = graph->view;
    thread_list occupied = {0};
    int64_t active = 0;
    bool has_spare = false;
    size_t count = jvm_has_virtual_threads(view) ? graph->kernel_count : 0;
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + count;
         thread++) {
        if (!thread->java || !is_carrier(view, thread->java))
            continue;
        if (thread->java->mounted) {
            add_to_list(graph, &occupied, thread);
            active += !is_compensated(view, thread->java);
        } else if (thread->java->state == JAVA_RUNNABLE) {
            return (thread_list){0};
        } else {
            has_spare = true;
        }
    }
    int64_t parallelism = occupied.count ? carrier_parallelism(view, occupied.items[0]->java) : 0;
    /* The scheduler wakes no idle spare while enough carriers count as active. */
    return parallelism && (has_spare ? active : (int64_t)occupied.count) >= parallelism
               ? occupied
               : (thread_list){0};
}

void find_pinned_carriers(struct wait_graph *graph) {
    thread_list carriers = occupied_carriers(graph), needed = {0};
    struct deadlock hang = {.kind = DEADLOCK_PINNED};
    struct address_map known = {0};
    bool is_hung = true;
    for (size_t i = 0; is_hung && i < carriers.count; i++) {
        const struct thread_stack *unmounted = follow(&known, carriers.items[i], 0);
        is_hung = unmounted || is_stuck(carriers.items[i]);
        if (unmounted) {
            add_to_list(graph, &hang.threads, carriers.items[i]);
            add_once(graph, &needed, unmounted);
        }
    }
    address_map_clear(&known);
    for (size_t i = 0; i < needed.count; i++)
        add_to_list(graph, &hang.threads, needed.items[i]);
    if (is_hung && needed.count)
        graph->out_of_memory |=
            !ARENA_APPEND(graph->view->arena, &graph->diagnosis->deadlocks, hang);
}
