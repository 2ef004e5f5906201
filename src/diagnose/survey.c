#include "diagnose/survey.h"

#include "hotspot/code_cache.h"

#define MAX_TRIES 3

static struct contained_threads find_while_running(struct debuggee *debuggee) {
    struct jvm *jvm = &debuggee->jvm;
    struct java_threads platform = {0};
    sites_refresh_keeping_results(&debuggee->walker.sites);
    java_threads_read(jvm, &platform);
    for (size_t i = 0; i < platform.list.count; i++)
        platform.list.items[i].object = object_of_root(jvm, platform.list.items[i].object_root,
                                                       jvm->layout.field.thread_object);
    struct contained_threads found = contained_threads_find(jvm, &platform);
    free(platform.list.items);
    return found;
}

size_t count_unmounted_threads(struct debuggee *debuggee) {
    struct contained_threads found = find_while_running(debuggee);
    free(found.objects.items);
    return found.objects.count;
}

static bool try_survey(struct survey *survey, const struct scene *stop) {
    struct debuggee *debuggee = stop->debuggee;
    struct jvm *jvm = &debuggee->jvm;
    struct heap_activity before;
    if (!heap_activity_now(jvm, &before))
        return false;
    free(survey->found.objects.items);
    *survey = (struct survey){find_while_running(debuggee), before.collections, *stop};
    survey->scene.is_sketch = true;
    debuggee->walker.frames_left = MAX_FRAMES_IN_DUMP;
    return !before.collecting && !survey->found.is_damaged &&
           examine_scene(&survey->scene, &survey->found) &&
           no_collection_since(jvm, before.collections) && code_cache_unchanged(jvm);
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
    if (survey->collections != stop->debuggee->snapshot.heap.collections)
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
                              survey->found.objects.count < FEW_UNMOUNTED;
    return stop_may_close_gap || has_unmounted_in_deadlock(diagnosis) ||
           mixes_instants(survey, stop);
}
