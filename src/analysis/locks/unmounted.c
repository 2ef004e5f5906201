#include "analysis/locks/wait_graph.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/dumping.h"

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

/* Most are idle, so a thread joins the graph only once there is a reason. */
struct gathering {
    struct wait_graph *graph;
    struct contained_threads *found;
    bool *is_read;              /* of each that was found */
    struct address_map carried; /* by Java id: those that the graph has on a carrier */
    struct address_map wanted;  /* by Java id: those that it has a waiter for */
    bool is_whole, out_of_memory;
};

typedef bool (*thread_test)(struct gathering *gathering, const struct contained_thread *found);

static void add_thread(struct gathering *gathering, struct contained_thread *found) {
    struct wait_graph *graph = gathering->graph;
    struct view *view = graph->view;
    struct java_thread java;
    enum virtual_reading reading = virtual_thread_read(view, found->object, &java);
    if (reading == THREAD_READ && java.java_id != found->java_id) /* ZGC has reused its place */
        reading = THREAD_UNREADABLE;
    gathering->is_whole &= reading != THREAD_UNREADABLE;
    if (reading != THREAD_READ || address_map_get(&gathering->carried, (uint64_t)java.java_id))
        return;
    awaited_read(view, &java);
    struct thread_stack *thread = &graph->threads[graph->count];
    *thread = (struct thread_stack){.name = java.name,
                                    .java = arena_copy(graph->view->arena, &java, sizeof java)};
    gathering->out_of_memory |= !thread->java;
    graph->count += thread->java != NULL;
    if (thread->java && (lists_all(graph) || java.awaited.is_lock || waits_on_monitor(&java)))
        walk_unmounted(graph, thread);
    /* Only its frames tell that it is in Object.wait. A later stop can then pass it by. */
    found->is_idle |= thread->wait && thread->wait->state == LOCK_WAITED_ON;
}

static void add_threads(struct gathering *gathering, thread_test passes) {
    for (size_t i = 0; i < gathering->found->list.count && !gathering->out_of_memory; i++) {
        struct contained_thread *found = &gathering->found->list.items[i];
        if (gathering->is_read[i] || (passes && !passes(gathering, found)))
            continue;
        gathering->is_read[i] = true;
        add_thread(gathering, found);
    }
}

static bool is_listed(struct wait_graph *graph, uint64_t object) {
    struct view *view = graph->view;
    struct java_thread java;
    return virtual_thread_read(view, object, &java) == THREAD_READ &&
           is_selected(graph->listing, &(struct thread_stack){.name = java.name, .java = &java});
}

static bool waits_or_is_listed(struct gathering *gathering, const struct contained_thread *found) {
    struct wait_graph *graph = gathering->graph;
    return !found->is_idle || (graph->listing && is_listed(graph, found->object));
}

static bool is_wanted(struct gathering *gathering, const struct contained_thread *found) {
    return address_map_get(&gathering->wanted, (uint64_t)found->java_id);
}

static bool has_lock_stack(struct gathering *gathering, const struct contained_thread *found) {
    contained_threads_find_lock_stacks(gathering->graph->view, gathering->found);
    return found->has_lock_stack;
}

static void note_id(struct gathering *gathering, struct address_map *ids, uint64_t java_id) {
    gathering->out_of_memory |= java_id && !address_map_put(ids, java_id, gathering);
}

/* An owner may have begun to wait since it was found, so this goes on until nobody is new. */
static void add_owners(struct gathering *gathering) {
    struct wait_graph *graph = gathering->graph;
    bool has_lock_stacks = false;
    for (size_t done = 0; done < graph->count;) {
        bool wants_lock_stacks = false;
        for (; done < graph->count; done++) {
            const struct awaited *awaited = &graph->threads[done].awaited;
            if (!is_held_up(&graph->threads[done]))
                continue;
            note_id(gathering, &gathering->wanted,
                    awaited->owner.kind == OWNER_BY_ID ? awaited->owner.value
                                                       : (uint64_t)awaited->next_taker);
            wants_lock_stacks |= awaited->owner.kind == OWNER_ANONYMOUS;
        }
        if (gathering->wanted.count)
            add_threads(gathering, is_wanted);
        address_map_clear(&gathering->wanted);
        if (wants_lock_stacks && !has_lock_stacks)
            add_threads(gathering, has_lock_stack);
        has_lock_stacks |= wants_lock_stacks;
    }
}

bool add_unmounted_threads(struct wait_graph *graph, struct contained_threads *found) {
    /* The part that stays unused is never touched, and takes no memory. */
    struct thread_stack *all =
        arena_array(graph->view->arena, graph->count + found->list.count, sizeof *all);
    AUTO_FREE bool *is_read = calloc(found->list.count + 1, sizeof *is_read);
    if (!all || !is_read)
        return false;
    struct gathering gathering = {graph, found, is_read,
                                  .is_whole = !found->is_damaged && !found->exceeds_limit};
    for (size_t i = 0; i < graph->count; i++) {
        all[i] = graph->threads[i];
        if (all[i].virtual_frame_count)
            note_id(&gathering, &gathering.carried, (uint64_t)all[i].java->mounted->java_id);
    }
    graph->threads = all;
    add_threads(&gathering, lists_all(graph) ? NULL : waits_or_is_listed);
    add_owners(&gathering);
    address_map_clear(&gathering.carried);
    if (gathering.out_of_memory)
        return false;
    qsort(all + graph->kernel_count, graph->count - graph->kernel_count, sizeof *all, compare_ids);
    if (graph->view->is_collecting)
        note_missing(graph, "unmounted virtual threads cannot be read during a collection");
    if (!gathering.is_whole)
        note_missing(graph, "the JDK's sets of virtual threads cannot be read in full");
    if (found->is_untracked)
        note_missing(graph, "virtual threads that were not started by an executor or a scope are "
                            "missing, as jdk.trackAllThreads is false");
    graph->knows_unmounted = !graph->diagnosis->missing_virtual;
    return true;
}
