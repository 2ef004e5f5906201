/*
 * When to read the unmounted virtual threads: there may be too many to hold the JVM for.
 *
 * The first request reads them only if it must. Otherwise a survey follows, and if that finds
 * anything to prove, a second request reads them with the JVM held.
 */
#include "diagnose/survey.h"
#include "hotspot/virtual_threads.h"
#include "stack/dumping.h"

#define MOVING_THREADS                                                                             \
    "collections may be moving the unmounted virtual threads; --virtual holds the JVM to read "    \
    "them"

/* Which unmounted threads a request reads. */
enum unmounted_plan {
    READ_NONE,
    READ_ALL,
    READ_CHOSEN, /* those that the survey found to be involved */
};

struct inquiry {
    const struct dump_request *request;
    bool all_virtual;
    enum unmounted_plan plan;
    struct survey survey;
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

/* With the unmounted threads of the plan, if this stop allows that. False without memory. */
static bool examine_stop(struct inquiry *inquiry) {
    struct scene *scene = &inquiry->scene;
    struct debuggee *debuggee = scene->debuggee;
    struct jvm *jvm = &debuggee->jvm;
    if (inquiry->plan == READ_ALL && debuggee->walker.target_is_still &&
        jvm_has_virtual_threads(jvm)) {
        struct contained_threads all = {0};
        if (!jvm->is_collecting)
            all = contained_threads_find(jvm, &debuggee->snapshot.java);
        bool succeeded = examine_scene(scene, &all);
        free(all.objects.items);
        return succeeded;
    }
    if (inquiry->plan == READ_CHOSEN &&
        debuggee->snapshot.heap.collections == inquiry->survey.collections)
        return examine_scene(scene, &inquiry->survey.found);

    if (!examine_scene(scene, NULL))
        return false;
    if (inquiry->plan == READ_CHOSEN)
        note_search_gap(scene, MOVING_THREADS);
    return true;
}

static bool decode(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                   bool *worth_retrying, struct error *error) {
    struct inquiry *inquiry = context;
    struct scene *scene = &inquiry->scene;
    if (!dump_walk(debuggee, inquiry->request, is_involved, threads, worth_retrying, error))
        return false;

    *scene =
        (struct scene){.debuggee = debuggee,
                       .arena = &debuggee->jvm.arena,
                       .threads = threads,
                       .kernel_count = debuggee->snapshot.threads.count,
                       .count = debuggee->snapshot.threads.count,
                       .walks_all_unmounted = inquiry->all_virtual && !inquiry->request->select,
                       .is_sketch = inquiry->plan == READ_CHOSEN};
    if (!examine_stop(inquiry) || !show_scene(scene, inquiry->request, inquiry->all_virtual))
        return error_no_memory(error);
    *worth_retrying |= locks_may_have_moved(scene);
    /* Each further stop would be as long again. */
    *worth_retrying &= scene->count - scene->kernel_count < FEW_UNMOUNTED;
    return true;
}

static enum unmounted_plan plan_first_request(struct debuggee *debuggee, bool all_virtual) {
    if (all_virtual || !debuggee_runs(debuggee))
        return READ_ALL;
    bool has_any = jvm_has_virtual_threads(&debuggee->jvm);
    if (heap_counts_collections(&debuggee->jvm))
        return READ_NONE;
    /* No survey could be validated, and the JVM will be held anyway. */
    return has_any && count_unmounted_threads(debuggee) >= FEW_UNMOUNTED ? READ_NONE : READ_ALL;
}

/* After a request that read none. The plan stays READ_NONE for no second. False without memory. */
static bool plan_second_request(struct debuggee *debuggee, struct inquiry *inquiry) {
    struct survey *survey = &inquiry->survey;
    if (!heap_counts_collections(&debuggee->jvm)) {
        note_search_gap(&inquiry->scene, MOVING_THREADS);
        return true;
    }
    bool is_sound = survey_take(survey, &inquiry->scene);
    bool are_few = survey->found.objects.count < FEW_UNMOUNTED;
    if (!is_sound) {
        note_search_gap(&inquiry->scene, MOVING_THREADS);
        inquiry->plan = are_few ? READ_ALL : READ_NONE;
        return true;
    }
    if (!keep_involved_threads(&survey->scene, &survey->found))
        return false;
    if (survey_needs_stop(survey, &inquiry->scene)) {
        inquiry->plan = are_few ? READ_ALL : READ_CHOSEN;
        return true;
    }
    inquiry->scene = survey->scene;
    return show_scene(&inquiry->scene, inquiry->request, false);
}

static bool run_second_request(struct debuggee *debuggee, struct decoder *decoder,
                               struct error *error) {
    uint64_t first_pause_us = debuggee->pause_us;
    decoder->holds = true;
    bool succeeded = run_request(debuggee, decoder, error);
    debuggee->pause_us += first_pause_us;
    return succeeded;
}

static bool run_requests(struct debuggee *debuggee, struct inquiry *inquiry,
                         struct decoder *decoder, struct error *error) {
    if (!run_request(debuggee, decoder, error))
        return false;
    if (!jvm_has_virtual_threads(&debuggee->jvm))
        return true;
    /* The JVM was not held if it had no virtual threads until just now. */
    if (inquiry->plan == READ_ALL)
        return debuggee->walker.target_is_still || run_second_request(debuggee, decoder, error);
    if (!plan_second_request(debuggee, inquiry))
        return error_no_memory(error);
    decoder->knows_objects = inquiry->plan == READ_CHOSEN;
    return inquiry->plan == READ_NONE || run_second_request(debuggee, decoder, error);
}

const struct dump *debuggee_diagnose(struct debuggee *debuggee, const struct dump_request *request,
                                     bool all_virtual, struct error *error) {
    struct jvm *jvm = &debuggee->jvm;
    jvm_advance(jvm);
    struct inquiry inquiry = {.request = request,
                              .all_virtual = all_virtual,
                              .plan = plan_first_request(debuggee, all_virtual)};
    struct decoder decoder = {.needs_locks = true,
                              .holds = all_virtual && jvm_has_virtual_threads(jvm),
                              .decode = decode,
                              .context = &inquiry};
    bool succeeded = dump_prepare(debuggee, request, &decoder, error) &&
                     run_requests(debuggee, &inquiry, &decoder, error);
    free(inquiry.survey.found.objects.items);
    if (!succeeded)
        return NULL;
    struct diagnosis *diagnosis = inquiry.scene.diagnosis;
    if (debuggee_runs(debuggee))
        confirm_overdue(jvm, &diagnosis->overdue);
    if (all_virtual && diagnosis->missing_virtual)
        warnings_add(&debuggee->warnings, "%s", diagnosis->missing_virtual);
    return dump_finish(debuggee);
}
