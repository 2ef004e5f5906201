/* When to read the unmounted virtual threads: there may be too many to hold the JVM for. */
#include "diagnose/scene.h"
#include "hotspot/code_cache.h"
#include "hotspot/virtual_threads.h"
#include "stack/dumping.h"

/* So few can be read in a stop of some milliseconds. */
#define FEW_UNMOUNTED 2000
#define MAX_SURVEYS 3
#define MOVING_THREADS                                                                             \
    "collections may be moving the unmounted virtual threads; --virtual holds the JVM to read "    \
    "them"

enum unmounted_plan { READ_NONE, READ_ALL, READ_CHOSEN };

struct inquiry {
    const struct dump_request *request;
    bool all_virtual;
    enum unmounted_plan plan;
    struct contained_threads chosen;
    uint64_t chosen_at; /* the count of collections */
    struct scene scene; /* of the last stop, or of a survey that has replaced it */
};

/* Such a thread is walked even if it is not selected, since the diagnosis needs its frames. */
static bool is_involved(const struct thread_stack *thread) {
    const struct java_thread *java = thread->java;
    if (!java)
        return thread->did_not_stop || is_the_vm_thread(thread);
    bool is_in_vm = has_vm_state(java, "_thread_in_vm") || has_vm_state(java, "_thread_blocked");
    return thread->did_not_stop || java->awaited.is_lock || java->is_overdue || java->mounted ||
           (java->last_java_sp && has_state(java, "RUNNABLE") && is_in_vm);
}

/* ZGC goes on moving objects after the stop, without beginning anything that is counted. */
static bool lock_may_have_moved(struct jvm *jvm, const struct thread_stack *thread) {
    for (const struct frame_lock *lock = thread->locks; lock < thread->locks + thread->lock_count;
         lock++)
        if (lock->object.word && locked_object_may_have_moved(jvm, lock->object))
            return true;
    const struct thread_stack *owner = thread->awaited.monitor ? thread->owner : NULL;
    bool holds_one_alike = false;
    for (size_t i = 0; owner && i < owner->lock_count; i++) {
        const struct java_object *held = &owner->locks[i].object, *wanted = &thread->wait->object;
        if (held->address == wanted->address)
            return false;
        holds_one_alike |= strcmp(held->type ?: "", wanted->type ?: "") == 0;
    }
    return holds_one_alike;
}

static bool locks_may_have_moved(const struct scene *scene) {
    struct jvm *jvm = &scene->debuggee->jvm;
    if (!uses_zgc(jvm) || scene->debuggee->walker.target_is_still)
        return false;
    memory_forget(&jvm->memory);
    for (size_t i = 0; i < scene->count; i++)
        if (lock_may_have_moved(jvm, &scene->threads[i]))
            return true;
    return false;
}

static bool decode(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                   bool *worth_retrying, struct error *error) {
    struct inquiry *inquiry = context;
    struct jvm *jvm = &debuggee->jvm;
    struct snapshot *snapshot = &debuggee->snapshot;
    struct scene *scene = &inquiry->scene;
    if (!dump_walk(debuggee, inquiry->request, is_involved, threads, worth_retrying, error))
        return false;
    *scene =
        (struct scene){.debuggee = debuggee,
                       .arena = &jvm->arena,
                       .threads = threads,
                       .kernel_count = snapshot->threads.count,
                       .count = snapshot->threads.count,
                       .walks_all_unmounted = inquiry->all_virtual && !inquiry->request->select,
                       .is_sketch = inquiry->plan == READ_CHOSEN};
    bool reads_all = inquiry->plan == READ_ALL && debuggee->walker.target_is_still &&
                     jvm_has_virtual_threads(jvm);
    bool reads_chosen =
        inquiry->plan == READ_CHOSEN && snapshot->heap.collections == inquiry->chosen_at;
    struct contained_threads all = {0};
    if (reads_all && !jvm->is_collecting)
        all = contained_threads_find(jvm, &snapshot->java);
    bool succeeded = examine_scene(scene, reads_all      ? &all
                                          : reads_chosen ? &inquiry->chosen
                                                         : NULL) &&
                     show_scene(scene, inquiry->request, inquiry->all_virtual);
    free(all.objects.items);
    if (succeeded && inquiry->plan == READ_CHOSEN && !reads_chosen)
        note_search_gap(scene, MOVING_THREADS);
    *worth_retrying |= succeeded && locks_may_have_moved(scene);
    /* Each further stop would be as long again. */
    *worth_retrying &= scene->count - scene->kernel_count < FEW_UNMOUNTED;
    return succeeded || error_no_memory(error);
}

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

/* Examines the stop's threads with the unmounted ones as they are now. False if that was spoilt. */
static bool survey(struct debuggee *debuggee, struct inquiry *inquiry, struct scene *scene) {
    struct jvm *jvm = &debuggee->jvm;
    struct heap_activity before, after;
    if (!heap_activity_now(jvm, &before))
        return false;
    free(inquiry->chosen.objects.items);
    inquiry->chosen = find_while_running(debuggee);
    inquiry->chosen_at = before.collections;
    *scene = inquiry->scene;
    scene->is_sketch = true;
    debuggee->walker.frames_left = MAX_FRAMES_IN_DUMP;
    return !before.collecting && !inquiry->chosen.is_damaged &&
           examine_scene(scene, &inquiry->chosen) && heap_activity_now(jvm, &after) &&
           after.collections == before.collections && code_cache_unchanged(jvm);
}

static bool has_unmounted_in_deadlock(const struct diagnosis *diagnosis) {
    for (size_t i = 0; i < diagnosis->deadlock_count; i++)
        for (size_t j = 0; j < diagnosis->deadlocks[i].threads.count; j++)
            if (diagnosis->deadlocks[i].threads.items[j]->java->is_virtual)
                return true;
    return false;
}

/* Owners that are told by an object's address are right only as of the stop. */
static bool mixes_instants(const struct debuggee *debuggee, const struct inquiry *inquiry) {
    const struct scene *stop = &inquiry->scene;
    for (size_t i = 0; stop->lacks_owner && i < stop->count; i++)
        if (inquiry->chosen_at != debuggee->snapshot.heap.collections ||
            (is_held_up(&stop->threads[i]) && !stop->threads[i].owner &&
             stop->threads[i].awaited.owner.kind == OWNER_ANONYMOUS))
            return true;
    return false;
}

/* A deadlock lasts, so a survey cannot miss it. But only a stop can prove it. */
static bool plan_second_stop(struct debuggee *debuggee, struct inquiry *inquiry) {
    struct scene scene;
    bool is_sound = false;
    for (unsigned i = 0; !is_sound && i < MAX_SURVEYS; i++)
        is_sound = survey(debuggee, inquiry, &scene);
    bool are_few = inquiry->chosen.objects.count < FEW_UNMOUNTED;
    if (!is_sound) {
        note_search_gap(&inquiry->scene, MOVING_THREADS);
        inquiry->plan = are_few ? READ_ALL : READ_NONE;
        return true;
    }
    if (!keep_involved_threads(&scene, &inquiry->chosen))
        return false;
    const struct diagnosis *diagnosis = scene.diagnosis;
    bool is_in_doubt = diagnosis->search_gap && !diagnosis->missing_virtual &&
                       inquiry->chosen.objects.count < FEW_UNMOUNTED;
    if (is_in_doubt || has_unmounted_in_deadlock(diagnosis) || mixes_instants(debuggee, inquiry)) {
        inquiry->plan = are_few ? READ_ALL : READ_CHOSEN;
        return true;
    }
    inquiry->scene = scene;
    return show_scene(&inquiry->scene, inquiry->request, false);
}

static enum unmounted_plan plan_first_stop(struct debuggee *debuggee, bool wants_all) {
    if (wants_all || !jvm_has_virtual_threads(&debuggee->jvm))
        return wants_all || !heap_counts_collections(&debuggee->jvm) ? READ_ALL : READ_NONE;
    if (heap_counts_collections(&debuggee->jvm))
        return READ_NONE;
    /* No survey could be validated. */
    struct contained_threads found = find_while_running(debuggee);
    free(found.objects.items);
    return found.objects.count < FEW_UNMOUNTED ? READ_ALL : READ_NONE;
}

static bool take_stops(struct debuggee *debuggee, struct inquiry *inquiry, struct decoder *decoder,
                       struct error *error) {
    if (!run_request(debuggee, decoder, error))
        return false;
    if (!jvm_has_virtual_threads(&debuggee->jvm) ||
        (inquiry->plan == READ_ALL && debuggee->walker.target_is_still))
        return true;
    if (inquiry->plan == READ_NONE && !heap_counts_collections(&debuggee->jvm))
        note_search_gap(&inquiry->scene, MOVING_THREADS);
    else if (inquiry->plan == READ_NONE && !plan_second_stop(debuggee, inquiry))
        return error_no_memory(error);
    if (inquiry->plan == READ_NONE)
        return true;
    uint64_t pause_us = debuggee->pause_us;
    decoder->holds = true;
    bool succeeded = run_request(debuggee, decoder, error);
    debuggee->pause_us += pause_us;
    return succeeded;
}

const struct dump *debuggee_diagnose(struct debuggee *debuggee, const struct dump_request *request,
                                     bool all_virtual, struct error *error) {
    struct jvm *jvm = &debuggee->jvm;
    bool runs = debuggee_runs(debuggee);
    jvm_advance(jvm);
    struct inquiry inquiry = {.request = request,
                              .all_virtual = all_virtual,
                              .plan = plan_first_stop(debuggee, all_virtual || !runs)};
    struct decoder decoder = {.needs_locks = true,
                              .holds = all_virtual && jvm_has_virtual_threads(jvm),
                              .decode = decode,
                              .context = &inquiry};
    bool succeeded = dump_prepare(debuggee, request, &decoder, error) &&
                     take_stops(debuggee, &inquiry, &decoder, error);
    free(inquiry.chosen.objects.items);
    if (!succeeded)
        return NULL;
    struct diagnosis *diagnosis = inquiry.scene.diagnosis;
    if (runs)
        confirm_overdue(jvm, &diagnosis->overdue);
    if (all_virtual && diagnosis->missing_virtual)
        warnings_add(&debuggee->warnings, "%s", diagnosis->missing_virtual);
    return dump_finish(debuggee);
}
