#include "analysis/locks/virtual_scan.h"

#include "hotspot/code/code_cache.h"
#include "hotspot/threads/virtual_threads.h"

#define MAX_TRIES 3

static struct contained_threads find_while_running(struct view *view, size_t limit) {
    struct java_threads platform = {0};
    java_threads_read(view, &platform);
    for (size_t i = 0; i < platform.list.count; i++)
        platform.list.items[i].object = object_of_root(view, platform.list.items[i].object_root,
                                                       view->layout->field.thread_object);
    struct contained_threads found = contained_threads_find(view, &platform, limit);
    free(platform.list.items);
    return found;
}

bool has_many_virtual_threads(struct view *view) {
    if (!jvm_has_virtual_threads(view))
        return false;
    struct contained_threads found = find_while_running(view, FEW_UNMOUNTED);
    free(found.list.items);
    return found.exceeds_limit;
}

/* Nothing may have been read through the view yet. */
static bool try_index(struct virtual_index *index, struct view *view) {
    struct heap_activity before;
    view->memory.is_scanned = true;
    if (!heap_activity_now(view, &before))
        return false;
    free(index->found.list.items);
    index->found = find_while_running(view, MAX_VIRTUAL_THREADS);
    index->collections = before.collections;
    index->is_sound = !before.collecting && !index->found.is_damaged &&
                      no_collection_since(view, before.collections);
    return index->is_sound;
}

/* Also makes now the long passes that a stop would otherwise make when it needs them. */
static bool try_complete_index(struct virtual_index *index, struct debuggee *debuggee) {
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    AUTO_WALKER struct walker walker = {.view = &view, .reads_locks = true};
    struct diagnosis unused = {0};
    struct wait_graph graph = {debuggee, &view, &walker, .diagnosis = &unused};
    if (!try_index(index, &view))
        return false;
    contained_threads_find_lock_stacks(&view, &index->found);
    index->is_sound = add_unmounted_threads(&graph, &index->found) &&
                      no_collection_since(&view, index->collections);
    wait_graph_end_analysis(&graph);
    return index->is_sound;
}

struct virtual_index *virtual_index_create(struct debuggee *debuggee) {
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    if (!debuggee_runs(debuggee) || !has_many_virtual_threads(&view))
        return NULL;
    struct virtual_index *index = calloc(1, sizeof *index);
    for (unsigned tries = 0; index && heap_counts_collections(&view) && tries < MAX_TRIES; tries++)
        if (try_complete_index(index, debuggee))
            break;
    return index;
}

void virtual_index_destroy(struct virtual_index *index) {
    if (index)
        free(index->found.list.items);
    free(index);
}

static bool try_scan(struct virtual_scan *scan, const struct wait_graph *stop) {
    struct view *view = &scan->view;
    view_close(view);
    view_open(view, stop->view->jvm, stop->view->arena);
    view->decoded->has_modules = stop->view->decoded->has_modules;
    walker_deinit(&scan->walker);
    scan->walker = (struct walker){.view = view, .reads_locks = true};
    scan->graph = *stop;
    scan->graph.view = view;
    scan->graph.walker = &scan->walker;
    scan->graph.is_approximate = true;
    return try_index(&scan->index, view) && wait_graph_analyze(&scan->graph, &scan->index.found) &&
           no_collection_since(view, scan->index.collections) && code_cache_unchanged(view);
}

void scan_clear(struct virtual_scan *scan) {
    free(scan->index.found.list.items);
    walker_deinit(&scan->walker);
    view_close(&scan->view);
}

bool scan_run(struct virtual_scan *scan, const struct wait_graph *stop) {
    for (unsigned tries = 0; tries < MAX_TRIES; tries++)
        if (try_scan(scan, stop))
            return true;
    return false;
}

static bool has_unmounted_in_deadlock(const struct diagnosis *diagnosis) {
    for (size_t i = 0; i < diagnosis->deadlocks.count; i++)
        for (size_t j = 0; j < diagnosis->deadlocks.items[i].threads.count; j++)
            if (diagnosis->deadlocks.items[i].threads.items[j]->java->is_virtual)
                return true;
    return false;
}

/* Owners that are told by an object's address are right only as of the stop. */
static bool mixes_instants(const struct virtual_scan *scan, const struct wait_graph *stop) {
    if (!stop->lacks_owner)
        return false;
    if (scan->index.collections != stop->debuggee->capture.heap.collections)
        return true;
    for (size_t i = 0; i < stop->count; i++) {
        const struct thread_stack *thread = &stop->threads[i];
        if (is_held_up(thread) && !thread->owner && thread->awaited.owner.kind == OWNER_ANONYMOUS)
            return true;
    }
    return false;
}

bool scan_needs_stop(const struct virtual_scan *scan, const struct wait_graph *stop) {
    const struct diagnosis *diagnosis = scan->graph.diagnosis;
    bool stop_may_close_gap = diagnosis->search_gap && !diagnosis->missing_virtual &&
                              scan->index.found.list.count < FEW_UNMOUNTED;
    return stop_may_close_gap || scan->graph.wants_proof || has_unmounted_in_deadlock(diagnosis) ||
           mixes_instants(scan, stop);
}
