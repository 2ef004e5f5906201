#include "analysis/locks/wait_graph.h"
#include "session/dumping.h"

struct placed_thread {
    struct range range;
    struct thread_stack *thread;
};

struct owners {
    struct wait_graph *graph;
    struct placed_thread *places; /* each thread's record, and its stack */
    size_t place_count;
    struct address_map holders; /* by object */
    bool has_holders;
};

static struct thread_stack *thread_with_id(const struct wait_graph *graph, int64_t java_id) {
    return address_map_get(&graph->by_id, (uint64_t)java_id);
}

static bool note_id(struct wait_graph *graph, const struct java_thread *java,
                    struct thread_stack *thread) {
    return !java || !java->java_id || thread_with_id(graph, java->java_id) ||
           address_map_put(&graph->by_id, (uint64_t)java->java_id, thread);
}

static bool index_threads(struct owners *owners) {
    struct wait_graph *graph = owners->graph;
    owners->places =
        arena_array(graph->view->arena, 2 * graph->kernel_count, sizeof *owners->places);
    for (size_t i = 0; owners->places && i < graph->count; i++) {
        struct thread_stack *thread = &graph->threads[i];
        const struct java_thread *java = thread->java;
        if (!note_id(graph, java, thread) || !note_id(graph, acting_thread(thread), thread))
            return false;
        if (!java || java->is_virtual)
            continue;
        owners->places[owners->place_count++] = (struct placed_thread){java->stack, thread};
        owners->places[owners->place_count++] =
            (struct placed_thread){{java->address, java->address + 1}, thread};
    }
    if (owners->places)
        sort_by_address(owners->places, owners->place_count, sizeof *owners->places);
    return owners->places != NULL;
}

/* An unmounted thread takes its lock stack along, so only its frames tell what it holds. */
static void index_holders(struct owners *owners) {
    struct wait_graph *graph = owners->graph;
    for (size_t i = 0; i < graph->count; i++) {
        struct thread_stack *thread = &graph->threads[i];
        if (i >= graph->kernel_count)
            walk_unmounted(graph, thread);
        for (const struct frame_lock *lock = thread->locks;
             lock < thread->locks + thread->lock_count; lock++)
            if (lock->state == LOCK_HELD && lock->object.address &&
                !address_map_get(&owners->holders, lock->object.address))
                address_map_put(&owners->holders, lock->object.address, thread);
    }
    owners->has_holders = true;
}

static const struct thread_stack *owner_of(struct owners *owners, const struct awaited *awaited) {
    if (awaited->owner.kind == OWNER_BY_ID)
        return thread_with_id(owners->graph, (int64_t)awaited->owner.value);
    if (awaited->owner.kind == OWNER_ANONYMOUS) {
        if (!owners->has_holders)
            index_holders(owners);
        return address_map_get(&owners->holders, awaited->object);
    }
    const struct placed_thread *place = awaited->owner.kind == OWNER_BY_ADDRESS
                                            ? find_containing(owners->places, owners->place_count,
                                                              sizeof *place, awaited->owner.value)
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

bool find_owners(struct wait_graph *graph) {
    struct owners owners = {.graph = graph};
    if (!index_threads(&owners))
        return false;
    for (struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        if (!is_held_up(thread))
            continue;
        thread->owner = owner_of(&owners, &thread->awaited);
        thread->taker = thread_with_id(graph, thread->awaited.next_taker);
        graph->lacks_owner |= thread->awaited.next_taker && !thread->taker;
        if (!thread->owner)
            note_missing_owner(graph, thread->awaited.owner.kind);
        else if (thread->owner == thread && thread->awaited.monitor)
            thread->owner = NULL; /* it has just got it */
    }
    address_map_clear(&owners.holders);
    return true;
}

static bool waits_for_absent_thread(const struct wait_graph *graph,
                                    const struct thread_stack *thread) {
    bool is_carrying = thread->java && thread->java->mounted;
    for (size_t steps = 0; thread->owner && steps < graph->count; steps++)
        thread = thread->owner;
    enum owner_kind kind = thread->awaited.owner.kind;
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
