#include "analysis/locks/wait_graph.h"
#include "analysis/threads/idle.h"
#include "hotspot/objects/objects.h"

#define VARIANT_BITS 4

void add_to_list(struct wait_graph *graph, thread_list *list, const struct thread_stack *thread) {
    graph->out_of_memory |= !ARENA_APPEND(graph->view->arena, list, thread);
}

struct resource *wait_for(struct wait_graph *graph, struct thread_stack *thread, uint64_t address,
                          unsigned variant) {
    static _Thread_local struct resource discarded;
    struct arena *arena = graph->view->arena;
    uint64_t key = address << VARIANT_BITS | variant;
    struct resource *resource = address_map_get(&graph->by_key, key);
    if (!resource) {
        resource = arena_copy(arena, &(struct resource){.number = graph->resources.count},
                              sizeof *resource);
        if (!address_map_put(&graph->by_key, key, resource) ||
            !ARENA_APPEND(arena, &graph->resources, resource)) {
            graph->out_of_memory = true;
            return memset(&discarded, 0, sizeof discarded);
        }
    }
    thread->resource = resource;
    add_to_list(graph, &resource->waiters, thread);
    return resource;
}

void add_holder(struct wait_graph *graph, struct resource *resource,
                const struct thread_stack *holder) {
    if (holder)
        add_to_list(graph, &resource->holders, holder);
    else
        resource->has_unknown_holders = resource->lacks_holder = true;
}

struct thread_stack *thread_with_id(struct wait_graph *graph, int64_t java_id) {
    if (!java_id)
        return NULL;
    return address_map_get(&graph->by_id, (uint64_t)java_id)
               ?: add_unmounted_with_id(graph, java_id);
}

struct thread_stack *thread_of_object(struct wait_graph *graph, uint64_t thread_object) {
    struct thread_stack *thread =
        thread_with_id(graph, number_at(graph->view, thread_object, "tid"));
    graph->lacks_owner |= thread_object && !thread;
    return thread;
}

enum severity proof_of(struct wait_graph *graph) {
    graph->wants_proof |= !graph->view->is_still;
    return graph->view->is_still ? SEVERITY_PROBLEM : SEVERITY_SUSPECT;
}

bool is_idle_thread(struct wait_graph *graph, const struct thread_stack *thread) {
    return waits_for_work(thread, &graph->idle_by_stack);
}

const struct frame *java_frame_named(const struct thread_stack *thread, const char *prefix,
                                     size_t depth) {
    for (size_t i = 0; i < thread->frame_count && depth; i++) {
        const struct site *site = thread->frames[i].site;
        if (site->method && starts_with(site->name, prefix))
            return &thread->frames[i];
        depth -= site->method != NULL;
    }
    return NULL;
}
