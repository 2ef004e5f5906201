/* Monitors, exclusive locks and the initialisation of classes, whose one owner is recorded. */
#include "analysis/locks/wait_graph.h"
#include "base/writer.h"
#include "session/dumping.h"

struct placed_thread {
    struct range range;
    struct thread_stack *thread;
};

struct owner_index {
    size_t indexed; /* threads, whose monitors are in the graph's memo */
    size_t place_count;
    struct placed_thread places[]; /* each thread's record, and its stack */
};

static void note_id(struct wait_graph *graph, const struct java_thread *java,
                    struct thread_stack *thread) {
    if (java && java->java_id && !address_map_get(&graph->by_id, (uint64_t)java->java_id))
        graph->out_of_memory |= !address_map_put(&graph->by_id, (uint64_t)java->java_id, thread);
}

void index_owners(struct wait_graph *graph) {
    struct owner_index *index = graph->owners = arena_alloc(
        graph->view->arena, sizeof *index + 2 * graph->kernel_count * sizeof *index->places);
    graph->out_of_memory |= !index;
    for (size_t i = 0; index && i < graph->count; i++) {
        struct thread_stack *thread = &graph->threads[i];
        const struct java_thread *java = thread->java;
        note_id(graph, java, thread);
        note_id(graph, acting_thread(thread), thread);
        if (!java || java->is_virtual)
            continue;
        index->places[index->place_count++] = (struct placed_thread){java->stack, thread};
        index->places[index->place_count++] =
            (struct placed_thread){{java->address, java->address + 1}, thread};
    }
    if (index)
        sort_by_address(index->places, index->place_count, sizeof *index->places);
}

/* An unmounted thread takes its lock stack along, so only its frames tell what it holds. */
static const struct thread_stack *holder_of_monitor(struct wait_graph *graph, uint64_t object) {
    const uint64_t mark = 5;
    if (!graph->owners->indexed)
        add_unmounted_with_lock_stacks(graph);
    for (; graph->owners->indexed < graph->count; graph->owners->indexed++) {
        struct thread_stack *thread = &graph->threads[graph->owners->indexed];
        if (graph->owners->indexed >= graph->kernel_count)
            walk_unmounted(graph, thread);
        for (const struct frame_lock *lock = thread->locks;
             lock < thread->locks + thread->lock_count; lock++)
            if (lock->state == LOCK_HELD && lock->object.address &&
                !address_map_get(&graph->memo, lock->object.address | mark))
                address_map_put(&graph->memo, lock->object.address | mark, thread);
    }
    return address_map_get(&graph->memo, object | mark);
}

static const struct thread_stack *owner_of(struct wait_graph *graph,
                                           const struct awaited *awaited) {
    if (awaited->owner.kind == OWNER_BY_ID)
        return thread_with_id(graph, (int64_t)awaited->owner.value);
    if (awaited->owner.kind == OWNER_ANONYMOUS)
        return holder_of_monitor(graph, awaited->object);
    const struct placed_thread *place =
        awaited->owner.kind == OWNER_BY_ADDRESS
            ? find_containing(graph->owners->places, graph->owners->place_count, sizeof *place,
                              awaited->owner.value)
            : NULL;
    return place ? place->thread : NULL;
}

bool is_held_up(const struct thread_stack *thread) {
    return thread->wait && thread->wait->state != LOCK_WAITED_ON && thread->awaited.is_lock;
}

static void note_missing_owner(struct wait_graph *graph, enum owner_kind kind) {
    struct view *view = graph->view;
    if (kind == OWNER_NONE || kind == OWNER_EXITED ||
        (kind != OWNER_UNKNOWN && graph->is_approximate && graph->knows_unmounted))
        return;
    graph->lacks_owner = true;
    note_search_gap(graph, view->is_collecting
                               ? "the owners of locks cannot be read during a collection"
                               : "the owner of a lock cannot be found");
}

static void describe_lock(struct wait_graph *graph, struct resource *resource,
                          const struct thread_stack *thread) {
    const struct java_object *object = &thread->wait->object;
    const struct awaited *awaited = &thread->awaited;
    resource->object = object->address;
    resource->is_of_stop = thread->nid;
    if (thread->wait->state == LOCK_CLASS_INIT) {
        resource->name = graph_text(graph, "the initialisation of %s", object->type ?: "a class");
        resource->relation = "run by";
        resource->next = "Only a restart ends this. Keep static initialisers from using each "
                         "other's classes, and from waiting for other threads.";
    } else {
        resource->name =
            graph_text(graph, "%s%s", awaited->kind == WAITS_PARKED ? "" : "the monitor of ",
                       object_phrase(graph, object->type, object->address));
    }
    if (awaited->owner.kind == OWNER_EXITED)
        resource->dead_end =
            graph_text(graph, "its owner, thread #%" PRIu64 ", has ended without unlocking it",
                       awaited->owner.value);
    if (awaited->owner.kind != OWNER_NONE)
        add_holder(graph, resource, thread->owner);
}

bool resolve_owned_lock(struct wait_graph *graph, struct thread_stack *thread) {
    const struct awaited *awaited = &thread->awaited;
    if (!is_held_up(thread))
        return false;
    thread->owner = owner_of(graph, awaited);
    thread->taker = thread_with_id(graph, awaited->next_taker);
    graph->lacks_owner |= awaited->next_taker && !thread->taker;
    if (!thread->owner)
        note_missing_owner(graph, awaited->owner.kind);
    if (thread->owner == thread && awaited->monitor) {
        thread->owner = NULL; /* it has just got it */
        return true;
    }
    /* Semaphores and latches are of the class that can have an owner, but never have one. */
    if (awaited->kind == WAITS_PARKED && awaited->owner.kind == OWNER_NONE)
        return false;
    uint64_t key = awaited->monitor ?: awaited->object ?: awaited->klass;
    struct resource *resource = wait_for(graph, thread, key ?: (uintptr_t)thread, 0);
    if (!resource->name)
        describe_lock(graph, resource, thread);
    return true;
}

static bool waits_for_absent_thread(const struct wait_graph *graph,
                                    const struct thread_stack *thread) {
    bool is_carrying = thread->java && thread->java->mounted;
    for (size_t steps = 0; thread->resource && thread->resource->holders.count &&
                           !thread->resource->has_unknown_holders && steps < graph->count;
         steps++)
        thread = thread->resource->holders.items[0];
    enum owner_kind kind = thread->awaited.owner.kind;
    if (thread->resource && thread->resource->lacks_holder)
        return true;
    /* Who is next for a free lock matters only if that thread may be waiting for this carrier. */
    return is_held_up(thread) && !thread->owner &&
           (kind == OWNER_BY_ID || kind == OWNER_ANONYMOUS ||
            (is_carrying && thread->awaited.next_taker && !thread->taker));
}

bool selection_lacks_owner(const struct wait_graph *graph, const struct dump_request *request) {
    for (size_t i = 0; graph->lacks_owner && i < graph->count; i++)
        if (is_selected(request, &graph->threads[i]) &&
            waits_for_absent_thread(graph, &graph->threads[i]))
            return true;
    return false;
}
