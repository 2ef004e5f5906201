#include "analysis/locks/virtual_scan.h"

#include "hotspot/code/code_cache.h"
#include "hotspot/threads/virtual_threads.h"

#define MAX_TRIES 3

static struct contained_threads find_while_running(struct debuggee *debuggee, size_t limit) {
    struct view *view = debuggee->view;
    struct java_threads platform = {0};
    sites_refresh_keeping_results(&debuggee->walker.sites);
    java_threads_read(view, &platform);
    for (size_t i = 0; i < platform.list.count; i++)
        platform.list.items[i].object = object_of_root(view, platform.list.items[i].object_root,
                                                       view->layout->field.thread_object);
    struct contained_threads found = contained_threads_find(view, &platform, limit);
    free(platform.list.items);
    return found;
}

bool has_many_virtual_threads(struct debuggee *debuggee) {
    if (!jvm_has_virtual_threads(debuggee->view))
        return false;
    struct contained_threads found = find_while_running(debuggee, FEW_UNMOUNTED);
    free(found.list.items);
    return found.exceeds_limit;
}

static bool try_index(struct virtual_index *index, struct debuggee *debuggee) {
    struct heap_activity before;
    if (!heap_activity_now(debuggee->view, &before))
        return false;
    free(index->found.list.items);
    index->found = find_while_running(debuggee, MAX_VIRTUAL_THREADS);
    index->collections = before.collections;
    index->is_sound = !before.collecting && !index->found.is_damaged &&
                      no_collection_since(debuggee->view, before.collections);
    return index->is_sound;
}

/* Does now the long passes that a stop would otherwise make when it needs them. */
static bool complete_index(struct virtual_index *index, struct debuggee *debuggee) {
    struct view *view = debuggee->view;
    struct diagnosis unused = {0};
    struct scene scene = {.debuggee = debuggee, .arena = view->arena, .diagnosis = &unused};
    walker_want_frames_only(&debuggee->walker);
    debuggee->walker.reads_locks = true;
    debuggee->walker.target_is_still = false;
    contained_threads_find_lock_stacks(view, &index->found);
    index->is_sound = add_unmounted_threads(&scene, &index->found) &&
                      no_collection_since(view, index->collections);
    sites_refresh(&debuggee->walker.sites);
    return index->is_sound;
}

struct virtual_index *virtual_index_create(struct debuggee *debuggee) {
    jvm_advance(debuggee->view);
    if (!debuggee_runs(debuggee) || !has_many_virtual_threads(debuggee))
        return NULL;
    struct virtual_index *index = calloc(1, sizeof *index);
    for (unsigned tries = 0; index && heap_counts_collections(debuggee->view) && tries < MAX_TRIES;
         tries++)
        if (try_index(index, debuggee) && complete_index(index, debuggee))
            break;
    return index;
}

void virtual_index_destroy(struct virtual_index *index) {
    if (index)
        free(index->found.list.items);
    free(index);
}

static bool try_survey(struct survey *survey, const struct scene *stop) {
    struct debuggee *debuggee = stop->debuggee;
    struct view *view = debuggee->view;
    survey->scene = *stop;
    survey->scene.is_sketch = true;
    debuggee->walker.frames_left = MAX_FRAMES_IN_DUMP;
    return try_index(&survey->index, debuggee) &&
           examine_scene(&survey->scene, &survey->index.found) &&
           no_collection_since(view, survey->index.collections) && code_cache_unchanged(view);
}

bool survey_take(struct survey *survey, const struct scene *stop) {
    for (unsigned tries = 0; tries < MAX_TRIES; tries++)
        if (try_survey(survey, stop))
            return true;
    return false;
}

static bool has_unmounted_in_deadlock(const struct diagnosis *diagnosis) {
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        for (size_t j = 0; j < diagnosis->deadlocks[i].threads.count; j++)
            if (diagnosis->deadlocks[i].threads.items[j]->java->is_virtual)
                return true;
    return false;
}

/* Owners that are told by an object's address are right only as of the stop. */
static bool mixes_instants(const struct survey *survey, const struct scene *stop) {
    if (!stop->lacks_owner)
        return false;
    if (survey->index.collections != stop->debuggee->capture.heap.collections)
        return true;
    for (size_t i = 0; i < stop->count; i++) {
        const struct thread_stack *thread = &stop->threads[i];
        if (is_held_up(thread) && !thread->owner && thread->awaited.owner.kind == OWNER_ANONYMOUS)
            return true;
    }
    return false;
}

bool survey_needs_stop(const struct survey *survey, const struct scene *stop) {
    const struct diagnosis *diagnosis = survey->scene.diagnosis;
    bool stop_may_close_gap = diagnosis->search_gap && !diagnosis->missing_virtual &&
                              survey->index.found.list.count < FEW_UNMOUNTED;
    return stop_may_close_gap || has_unmounted_in_deadlock(diagnosis) ||
           mixes_instants(survey, stop);
}
