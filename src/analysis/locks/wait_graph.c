#include "analysis/locks/wait_graph.h"

#include "session/dumping.h"

static void note_unread_threads(struct scene *scene) {
    const struct layout *layout = scene->view->layout;
    if (!layout->has[NEED_LOCKS] || !layout->has[NEED_THREADS] || !layout->has[NEED_OBJECTS])
        note_search_gap(scene, "this JVM's locks cannot be read");
    if (scene->debuggee->capture.java.damaged)
        note_search_gap(scene, "the JVM's list of threads cannot be read in full");
    for (const struct thread_stack *thread = scene->threads; thread < scene->threads + scene->count;
         thread++) {
        const struct java_thread *java = thread->java;
        if (java && java->last_java_sp && !java->state)
            note_search_gap(scene, "the state of a thread cannot be read");
        bool waits =
            java && (java->awaited.is_lock || (java->is_virtual && java->state == JAVA_BLOCKED));
        if (waits && !thread->wait && (!thread->complete || java->is_virtual))
            note_search_gap(scene, "the stack of a waiting thread cannot be read");
    }
}

bool examine_scene(struct scene *scene, struct contained_threads *unmounted) {
    scene->diagnosis = arena_alloc(scene->view->arena, sizeof *scene->diagnosis);
    bool succeeded = scene->diagnosis && (!unmounted || add_unmounted_threads(scene, unmounted));
    if (succeeded)
        note_unread_threads(scene);
    succeeded = succeeded && find_owners(scene) && find_deadlocks(scene) && find_stalls(scene);
    address_map_clear(&scene->by_id);
    return succeeded;
}

bool show_scene(struct scene *scene, const struct dump_request *request, bool all_virtual) {
    const struct diagnosis *diagnosis = scene->diagnosis;
    struct dump *dump = &scene->debuggee->dump;
    AUTO_FREE bool *is_stuck = calloc(scene->count + 1, sizeof *is_stuck);
    if (!is_stuck)
        return false;
    for (size_t i = 0; i < diagnosis->deadlock_count; i++) {
        for (size_t j = 0; j < diagnosis->deadlocks[i].threads.count; j++) {
            size_t index = (size_t)(diagnosis->deadlocks[i].threads.items[j] - scene->threads);
            is_stuck[index] = true;
            if (index >= scene->kernel_count)
                walk_unmounted(scene, &scene->threads[index]);
        }
    }
    dump->diagnosis = diagnosis;
    dump->threads = scene->threads;
    dump->thread_count = scene->count;
    if (!request->select && (all_virtual || scene->count == scene->kernel_count))
        return true;
    /* Owners point into the scene, so it cannot be closed up where it is. */
    ARRAY_OF(struct thread_stack) shown = {0};
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < scene->count; i++) {
        struct thread_stack *thread = &scene->threads[i];
        bool is_unmounted = i >= scene->kernel_count;
        if ((is_unmounted && !all_virtual && !is_stuck[i]) || !is_selected(request, thread))
            continue;
        if (is_unmounted)
            walk_unmounted(scene, thread);
        succeeded = ARRAY_APPEND(&shown, thread, 1);
    }
    dump->threads = arena_copy(scene->view->arena, shown.items, shown.count * sizeof *shown.items);
    dump->thread_count = shown.count;
    free(shown.items);
    return succeeded && dump->threads;
}
