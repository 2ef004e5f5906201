#include "diagnose/scene.h"
#include "hotspot/monitors.h"
#include "hotspot/virtual_threads.h"

void walk_unmounted(struct scene *scene, struct thread_stack *thread) {
    if (thread->stop_reason)
        return;
    memory_make_room(&scene->debuggee->jvm.memory);
    walker_walk_unmounted(&scene->debuggee->walker, thread);
}

static bool may_wait_for_lock(const struct java_thread *thread) {
    return thread->awaited.is_lock || strcmp(thread->state_detail ?: "", "on object monitor") == 0;
}

static int compare_ids(const void *left, const void *right) {
    int64_t a = ((const struct thread_stack *)left)->java->java_id;
    int64_t b = ((const struct thread_stack *)right)->java->java_id;
    return (a > b) - (a < b);
}

static void note_missing(struct scene *scene, const char *why) {
    scene->diagnosis->missing_virtual = scene->diagnosis->missing_virtual ?: why;
    note_search_gap(scene, why);
}

/* False if it cannot be read. */
static bool add_thread(struct scene *scene, const struct address_map *carried, uint64_t object,
                       struct java_thread *java) {
    struct jvm *jvm = &scene->debuggee->jvm;
    memory_make_room(&jvm->memory);
    enum virtual_reading reading = virtual_thread_read(jvm, object, java);
    if (reading != THREAD_READ || address_map_get(carried, (uint64_t)java->java_id))
        return reading != THREAD_UNREADABLE;
    awaited_read(jvm, java);
    struct thread_stack *thread = &scene->threads[scene->count++];
    *thread = (struct thread_stack){.name = java->name, .java = java};
    if (scene->walks_all_unmounted || may_wait_for_lock(java))
        walk_unmounted(scene, thread);
    return true;
}

bool add_unmounted_threads(struct scene *scene, const struct contained_threads *found) {
    size_t count = found->objects.count;
    struct thread_stack *all = arena_array(scene->arena, scene->count + count, sizeof *all);
    struct java_thread *records = arena_array(scene->arena, count, sizeof *records);
    struct address_map carried = {0};
    bool succeeded = all && records, is_whole = !found->is_damaged;
    for (size_t i = 0; succeeded && i < scene->count; i++) {
        all[i] = scene->threads[i];
        if (all[i].virtual_frame_count &&
            !address_map_get(&carried, (uint64_t)all[i].java->mounted->java_id))
            succeeded = address_map_put(&carried, (uint64_t)all[i].java->mounted->java_id, all);
    }
    scene->threads = all;
    for (size_t i = 0; succeeded && i < count; i++)
        is_whole &= add_thread(scene, &carried, found->objects.items[i], &records[i]);
    address_map_clear(&carried);
    if (!succeeded)
        return false;
    qsort(all + scene->kernel_count, scene->count - scene->kernel_count, sizeof *all, compare_ids);
    if (scene->debuggee->jvm.is_collecting)
        note_missing(scene, "unmounted virtual threads cannot be read during a collection");
    if (!is_whole)
        note_missing(scene, "the JDK's sets of virtual threads cannot be read in full");
    if (found->is_untracked)
        note_missing(scene, "virtual threads that were not started by an executor or a scope are "
                            "missing, as jdk.trackAllThreads is false");
    scene->knows_unmounted = !scene->diagnosis->missing_virtual;
    return true;
}

bool keep_involved_threads(const struct scene *scene, struct contained_threads *found) {
    AUTO_FREE bool *is_involved = calloc(scene->count + 1, sizeof *is_involved);
    for (size_t i = 0; is_involved && i < scene->count; i++) {
        const struct thread_stack *thread = &scene->threads[i],
                                  *other = thread->owner ?: thread->taker;
        if (i >= scene->kernel_count && (is_held_up(thread) || has_state(thread->java, "BLOCKED")))
            is_involved[i] = true;
        if (other)
            is_involved[other - scene->threads] = true;
    }
    found->objects.count = 0;
    for (size_t i = scene->kernel_count; is_involved && i < scene->count; i++)
        if (is_involved[i])
            found->objects.items[found->objects.count++] = scene->threads[i].java->object;
    return is_involved != NULL;
}
