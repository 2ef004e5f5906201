#include "analysis/locks/wait_graph.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/dumping.h"

#define MOST_SAMPLED 2000
#define MOST_OF_ONE_BLOCKER 16
#define UNREADABLE_SETS "the JDK's sets of virtual threads cannot be read in full"

void walk_unmounted(struct wait_graph *graph, struct thread_stack *thread) {
    if (thread->stop_reason)
        return;
    walker_walk_unmounted(graph->walker, thread);
}

static bool lists_all(const struct wait_graph *graph) {
    return graph->listing && !graph->listing->select;
}

static int compare_ids(const void *left, const void *right) {
    int64_t a = ((const struct thread_stack *)left)->java->java_id;
    int64_t b = ((const struct thread_stack *)right)->java->java_id;
    return (a > b) - (a < b);
}

static void note_missing(struct wait_graph *graph, const char *why) {
    graph->diagnosis->missing_virtual = graph->diagnosis->missing_virtual ?: why;
    note_search_gap(graph, why);
}

/* Most are idle, so a thread joins the graph only once there is a reason. NULL if it has ended. */
static struct thread_stack *add_thread(struct wait_graph *graph, struct contained_thread *found) {
    struct view *view = graph->view;
    struct java_thread java;
    enum virtual_reading reading = virtual_thread_read(view, found->object, &java);
    /* ZGC may have reused its place. */
    if (reading == THREAD_UNREADABLE || (reading == THREAD_READ && java.java_id != found->java_id))
        note_missing(graph, UNREADABLE_SETS);
    if (reading != THREAD_READ || java.java_id != found->java_id || graph->count == graph->capacity)
        return NULL;
    awaited_read(view, &java);
    struct thread_stack *thread = &graph->threads[graph->count];
    *thread = (struct thread_stack){.name = java.name,
                                    .java = arena_copy(view->arena, &java, sizeof java)};
    graph->out_of_memory |= !thread->java;
    if (!thread->java)
        return NULL;
    graph->count++;
    walk_unmounted(graph, thread);
    /* Only its frames tell that it is in Object.wait. A later stop can then pass it by. */
    found->is_idle |= thread->wait && thread->wait->state == LOCK_WAITED_ON &&
                      !java_frame_named(thread, "java.lang.Thread.join", 4);
    return thread;
}

struct blocker_count {
    size_t listed, unlisted;
    struct resource *resource; /* for which most of the listed wait */
};

static struct thread_stack *add_late(struct wait_graph *graph, struct contained_thread *found) {
    struct thread_stack *thread = add_thread(graph, found);
    struct blocker_count *count = address_map_get(&graph->unlisted_by_blocker, found->blocker);
    if (thread && count && count->unlisted)
        count->unlisted--;
    graph->out_of_memory |=
        thread && !address_map_put(&graph->by_id, (uint64_t)found->java_id, thread);
    return thread;
}

struct thread_stack *add_unmounted_with_id(struct wait_graph *graph, int64_t java_id) {
    struct contained_threads *all = graph->unmounted;
    for (size_t i = all && !graph->unmounted_by_id.count ? all->list.count : 0; i-- > 0;)
        graph->out_of_memory |= !address_map_put(
            &graph->unmounted_by_id, (uint64_t)all->list.items[i].java_id, &all->list.items[i]);
    struct contained_thread *found = address_map_get(&graph->unmounted_by_id, (uint64_t)java_id);
    return found ? add_late(graph, found) : NULL;
}

void add_unmounted_with_lock_stacks(struct wait_graph *graph) {
    struct contained_threads *all = graph->unmounted;
    if (all)
        contained_threads_find_lock_stacks(graph->view, all);
    for (size_t i = 0; all && i < all->list.count; i++)
        if (all->list.items[i].has_lock_stack &&
            !address_map_get(&graph->by_id, (uint64_t)all->list.items[i].java_id))
            add_late(graph, &all->list.items[i]);
}

static bool is_listed(struct wait_graph *graph, uint64_t object) {
    struct java_thread java;
    return graph->listing && (lists_all(graph) ||
                              (virtual_thread_read(graph->view, object, &java) == THREAD_READ &&
                               is_selected(graph->listing, &(struct thread_stack){.name = java.name,
                                                                                  .java = &java})));
}

/* The readers and the writers of a lock have one blocker, and must not both count them. */
void count_unlisted_waiters(struct wait_graph *graph) {
    for (size_t i = 0; i < graph->resources.count; i++) {
        struct resource *resource = graph->resources.items[i];
        struct blocker_count *count =
            address_map_get(&graph->unlisted_by_blocker, resource->object);
        if (!count ||
            (count->resource && count->resource->waiters.count >= resource->waiters.count))
            continue;
        if (count->resource)
            count->resource->unlisted = 0;
        count->resource = resource;
        resource->unlisted = count->unlisted;
    }
}

/*
 * Of one that is parked on something without an owner. A few stand for all on the same blocker, and
 * lead to every thread that those wait for.
 */
static bool is_needed(struct wait_graph *graph, const struct contained_thread *found,
                      size_t *budget) {
    struct address_map *counts = &graph->unlisted_by_blocker;
    if (graph->unmounted->list.count <= MOST_SAMPLED)
        return true;
    struct blocker_count *count = address_map_get(counts, found->blocker);
    if (!count && *budget)
        address_map_put(counts, found->blocker, count = arena_alloc(&counts->arena, sizeof *count));
    if (!count && found->blocker && !found->is_timed && !found->awaits_condition)
        note_search_gap(graph, "too many virtual threads wait for different things to follow them "
                               "all; --virtual does");
    if (count && *budget && count->listed < MOST_OF_ONE_BLOCKER) {
        --*budget;
        return ++count->listed;
    }
    if (count && found->blocker)
        count->unlisted++;
    return false;
}

bool add_unmounted_threads(struct wait_graph *graph, struct contained_threads *found) {
    /* The part that stays unused is never touched, and takes no memory. */
    struct thread_stack *all =
        arena_array(graph->view->arena, graph->kernel_count + found->list.count, sizeof *all);
    struct address_map carried = {0};
    if (!all)
        return false;
    for (size_t i = 0; i < graph->kernel_count; i++) {
        all[i] = graph->threads[i];
        if (all[i].virtual_frame_count)
            graph->out_of_memory |=
                !address_map_put(&carried, (uint64_t)all[i].java->mounted->java_id, all);
    }
    graph->threads = all;
    graph->unmounted = found;
    graph->count = graph->kernel_count;
    graph->capacity = graph->count + found->list.count;
    size_t budget = MOST_SAMPLED;
    for (size_t i = 0; i < found->list.count && !graph->out_of_memory; i++) {
        struct contained_thread *each = &found->list.items[i];
        if (!address_map_get(&carried, (uint64_t)each->java_id) &&
            (!each->is_idle || is_listed(graph, each->object) ||
             (each->is_parked && is_needed(graph, each, &budget))))
            add_thread(graph, each);
    }
    address_map_clear(&carried);
    qsort(all + graph->kernel_count, graph->count - graph->kernel_count, sizeof *all, compare_ids);
    if (graph->view->is_collecting)
        note_missing(graph, "unmounted virtual threads cannot be read during a collection");
    if (found->is_damaged || found->exceeds_limit)
        note_missing(graph, UNREADABLE_SETS);
    if (found->is_untracked)
        note_missing(graph, "virtual threads that were not started by an executor or a scope are "
                            "missing, as jdk.trackAllThreads is false");
    graph->knows_unmounted = !graph->diagnosis->missing_virtual;
    return !graph->out_of_memory;
}
