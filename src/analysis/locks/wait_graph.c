#include "analysis/locks/wait_graph.h"

#include "analysis/io/io.h"
#include "analysis/tasks/tasks.h"
#include "analysis/vm/vm_waits.h"
#include "hotspot/layout/layout_part.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/dumping.h"

#define INTERRUPT_FIELDS(X) X(flag, OPTIONAL, "OSThread::_interrupted")
LAYOUT_PART(interrupt_layout, INTERRUPT_FIELDS)

static void note_unread_threads(struct wait_graph *graph) {
    const struct layout *layout = graph->view->layout;
    if (!layout->has[NEED_LOCKS] || !layout->has[NEED_THREADS] || !layout->has[NEED_OBJECTS])
        note_search_gap(graph, "this JVM's locks cannot be read");
    if (graph->debuggee->capture.java.damaged)
        note_search_gap(graph, "the JVM's list of threads cannot be read in full");
    for (const struct thread_stack *thread = graph->threads; thread < graph->threads + graph->count;
         thread++) {
        const struct java_thread *java = thread->java;
        if (java && java->last_java_sp && !java->state)
            note_search_gap(graph, "the state of a thread cannot be read");
        bool waits =
            java && (java->awaited.is_lock || (java->is_virtual && java->state == JAVA_BLOCKED));
        if (waits && !thread->wait && (!thread->complete || java->is_virtual))
            note_search_gap(graph, "the stack of a waiting thread cannot be read");
    }
}

/* The first that recognises a wait has it. */
static bool (*const RESOLVERS[])(struct wait_graph *graph, struct thread_stack *thread) = {
    resolve_io,         resolve_owned_lock,  resolve_read_write_lock,
    resolve_join,       resolve_future,      resolve_synchronizer,
    resolve_collection, resolve_native_lock, resolve_queued_vm_lock,
};

/* One leaves out the resources that an earlier one has told of. */
static void (*const REPORTERS[])(struct wait_graph *graph) = {
    report_deadlocks,       report_starved_pools,   report_starved_carriers,   report_event_loops,
    report_suspensions,     report_unread_children, report_pile_ups,           report_blocked_io,
    report_unknown_futures, report_vm_locks,        report_blocked_collection, report_blocked_exit,
    report_crashed_thread,
};

/* The first updates of JDK 21 have no state for a timed wait in a virtual thread. */
static bool has_timeout(const struct thread_stack *thread) {
    const struct frame_lock *wait = thread->wait;
    if (!thread->java || (wait && wait->state != LOCK_PARKED_FOR && wait->state != LOCK_WAITED_ON))
        return false;
    return thread->java->state == JAVA_TIMED_WAITING ||
           (acting_thread(thread)->is_virtual &&
            has_frame_named(thread, PREFIX_VIRTUAL_TIMED_PARK));
}

/* An interrupt has ended its park or wait, but it has not run yet. JDK 14 has moved the flag. */
static bool is_interrupted(struct view *view, const struct thread_stack *thread) {
    const struct frame_lock *wait = thread->wait;
    if (!thread->java || !wait || (wait->state != LOCK_PARKED_FOR && wait->state != LOCK_WAITED_ON))
        return false;
    struct vm_field flag = interrupt_layout_of(view->layout)->flag;
    if (!flag.size)
        return number_at(view, acting_thread(thread)->object, "interrupted");
    uint64_t os_thread = view_pointer(view, thread->java->address, view->layout->field.thread_os);
    return view_pointer(view, os_thread, flag);
}

/* A thread shows as waiting on a monitor a moment before it lets go of it. */
static bool is_being_released(const struct resource *resource) {
    const struct frame_lock *wait = resource->kind == RESOURCE_LOCK && resource->holders.count
                                        ? resource->holders.items[0]->wait
                                        : NULL;
    return wait && wait->state == LOCK_WAITED_ON && resource->object &&
           wait->object.address == resource->object;
}

/* The graph grows meanwhile, as resolvers ask for unmounted threads. */
static void resolve_waits(struct wait_graph *graph) {
    for (size_t i = 0; i < graph->count && !graph->out_of_memory; i++) {
        struct thread_stack *thread = &graph->threads[i];
        thread->resource = NULL;
        thread->has_timeout = has_timeout(thread);
        for (size_t j = 0; j < COUNT_OF(RESOLVERS) && !RESOLVERS[j](graph, thread);)
            j++;
        if (thread->resource && (thread->resource->holders.count || thread->resource->dead_end))
            thread->has_timeout = thread->has_timeout || is_interrupted(graph->view, thread) ||
                                  is_being_released(thread->resource);
    }
    count_unlisted_waiters(graph);
}

bool wait_graph_analyze(struct wait_graph *graph, struct contained_threads *unmounted) {
    struct arena *arena = graph->view->arena;
    if (!(graph->diagnosis = arena_alloc(arena, sizeof *graph->diagnosis)))
        return false;
    graph->findings = &graph->diagnosis->findings;
    graph->findings->arena = arena;
    graph->resources = (typeof(graph->resources)){0};
    graph->pile_ups = (typeof(graph->pile_ups)){0};
    graph->gc_locker = NULL;
    graph->wants_proof = false;
    graph->out_of_memory = unmounted && !add_unmounted_threads(graph, unmounted);
    index_owners(graph);
    resolve_waits(graph);
    if (!graph->out_of_memory) {
        note_unread_threads(graph);
        find_deadlocks(graph);
        if (jvm_has_virtual_threads(graph->view))
            find_pinned_carriers(graph);
        find_stalls(graph);
    }
    /* A snapshot has its findings. */
    for (size_t i = 0;
         i < COUNT_OF(REPORTERS) && !graph->out_of_memory && !graph->view->memory.target->snapshot;
         i++)
        REPORTERS[i](graph);
    wait_graph_end_analysis(graph);
    return !graph->out_of_memory && !graph->findings->out_of_memory;
}

void wait_graph_end_analysis(struct wait_graph *graph) {
    struct address_map *maps[] = {&graph->by_id,           &graph->by_key,
                                  &graph->unmounted_by_id, &graph->unlisted_by_blocker,
                                  &graph->idle_by_stack,   &graph->memo};
    for (size_t i = 0; i < COUNT_OF(maps); i++)
        address_map_clear(maps[i]);
    graph->unmounted = NULL;
}

bool wait_graph_publish(struct wait_graph *graph, const struct dump_request *request,
                        bool all_virtual) {
    const struct diagnosis *diagnosis = graph->diagnosis;
    struct dump *dump = &graph->debuggee->dump;
    AUTO_FREE bool *is_member = calloc(graph->count + 1, sizeof *is_member);
    if (!is_member)
        return false;
    for (size_t i = 0; i < diagnosis->deadlocks.count; i++) {
        for (size_t j = 0; j < diagnosis->deadlocks.items[i].threads.count; j++) {
            size_t index =
                (size_t)(diagnosis->deadlocks.items[i].threads.items[j] - graph->threads);
            is_member[index] = true;
            if (index >= graph->kernel_count)
                walk_unmounted(graph, &graph->threads[index]);
        }
    }
    for (size_t i = 0; i < graph->count; i++)
        if (graph->threads[i].resource && graph->threads[i].resource->finding)
            add_to_list(graph, &graph->diagnosis->reported, &graph->threads[i]);
    dump->diagnosis = diagnosis;
    dump->threads = graph->threads;
    dump->thread_count = graph->count;
    if (!request->select && (all_virtual || graph->count == graph->kernel_count))
        return true;
    /* Owners point into the graph, so it cannot be closed up where it is. */
    ARRAY_OF(struct thread_stack) shown = {0};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < graph->count; i++) {
        struct thread_stack *thread = &graph->threads[i];
        bool is_unmounted = i >= graph->kernel_count;
        if ((is_unmounted && !all_virtual && !is_member[i]) || !is_selected(request, thread))
            continue;
        if (is_unmounted)
            walk_unmounted(graph, thread);
        succeeded = ARRAY_APPEND(&shown, thread, 1);
    }
    dump->threads = arena_copy(graph->view->arena, shown.items, shown.count * sizeof *shown.items);
    dump->thread_count = shown.count;
    free(shown.items);
    return succeeded && dump->threads;
}
