/*
 * When to read the unmounted virtual threads: there may be too many to hold the JVM for.
 *
 * The first request reads them only if it must. Otherwise a scan follows, and if that finds
 * anything to prove, a second request reads them with the JVM held. If they are many, and the
 * selected threads have nothing to do with them, they are not read at all.
 */
#include "analysis/io/io.h"
#include "analysis/locks/virtual_scan.h"
#include "analysis/snapshot/snapshot_parts.h"
#include "analysis/vm/vm_waits.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/dumping.h"

#define MOVING_THREADS                                                                             \
    "collections may be moving the unmounted virtual threads; --virtual holds the JVM to read "    \
    "them"
#define UNSEARCHED_THREADS                                                                         \
    "unmounted virtual threads were left out, as no selected thread waits for one; "               \
    "without --thread they are searched"

#define UNSAVED_THREADS                                                                            \
    "the snapshot lacks the unmounted virtual threads; take one with --virtual or --heap"

/* Which unmounted threads a request reads. */
enum unmounted_plan {
    READ_NONE,
    READ_ALL,
    READ_INDEXED, /* those that an index shows to be involved */
};

struct job {
    const struct dump_request *request;
    struct diagnosis_options options;
    bool may_skip; /* the unmounted threads, unless the selected ones need them */
    enum unmounted_plan plan;
    struct virtual_scan scan;
    struct virtual_index *index; /* the caller's, or that of the scan */
    size_t found_in_stop;
    struct walker walker;
    struct wait_graph graph; /* of the last stop, or of a scan that has replaced it */
};

/* For a graph that has no unmounted threads. If it can do without them, that is noted in it. */
static bool skip_unmounted(struct job *job) {
    const struct dump_request *request = job->request;
    struct wait_graph *graph = &job->graph;
    if (!job->may_skip || selection_lacks_owner(graph, request) ||
        (job->options.selects_others &&
         job->options.selects_others(graph->threads, graph->count, request->select_context)))
        return false;
    graph->diagnosis->search_gap = UNSEARCHED_THREADS;
    return true;
}

/* With the unmounted threads of the plan, if this stop allows that. False without memory. */
static bool examine_stop(struct job *job) {
    struct wait_graph *graph = &job->graph;
    struct debuggee *debuggee = graph->debuggee;
    struct view *view = graph->view;
    if (job->may_skip && job->plan != READ_NONE) {
        if (!wait_graph_analyze(graph, NULL))
            return false;
        if (skip_unmounted(job))
            return true;
    }
    if (job->plan == READ_ALL && debuggee->view.is_still && jvm_has_virtual_threads(view)) {
        struct contained_threads all = {0};
        if (!view->is_collecting)
            all = contained_threads_find(view, &debuggee->capture.java, MAX_VIRTUAL_THREADS);
        bool succeeded = wait_graph_analyze(graph, &all);
        job->found_in_stop = all.list.count;
        free(all.list.items);
        return succeeded;
    }
    if (job->plan == READ_INDEXED && job->index->is_sound &&
        debuggee->capture.heap.collections == job->index->collections)
        return wait_graph_analyze(graph, &job->index->found);

    if (!wait_graph_analyze(graph, NULL))
        return false;
    if (job->plan == READ_INDEXED)
        note_search_gap(graph, MOVING_THREADS);
    return true;
}

static bool decode(struct debuggee *debuggee, struct thread_stack *threads, void *context,
                   bool *worth_retrying, struct error *error) {
    struct job *job = context;
    struct wait_graph *graph = &job->graph;
    walker_deinit(&job->walker);
    job->walker = dump_walker(debuggee, job->request);
    if (!dump_walk(debuggee, &job->walker, job->request, true, threads, worth_retrying, error))
        return false;

    *graph = (struct wait_graph){.debuggee = debuggee,
                                 .view = &debuggee->view,
                                 .walker = &job->walker,
                                 .threads = threads,
                                 .kernel_count = debuggee->capture.threads.count,
                                 .count = debuggee->capture.threads.count,
                                 .listing = job->options.all_virtual ? job->request : NULL};
    if (!examine_stop(job) || !wait_graph_publish(graph, job->request, job->options.all_virtual))
        return error_no_memory(error);
    *worth_retrying |= graph->wants_proof || locks_may_have_moved(graph);
    /* Each further stop would be as long again. */
    *worth_retrying &= MAX(job->found_in_stop, graph->count - graph->kernel_count) < FEW_UNMOUNTED;
    return true;
}

static bool lacks_unmounted(const struct debuggee *debuggee) {
    return debuggee->target->snapshot && !debuggee->target->snapshot->saved->has_unmounted_threads;
}

static enum unmounted_plan plan_first_request(struct debuggee *debuggee, struct view *view,
                                              struct diagnosis_options options) {
    if (lacks_unmounted(debuggee))
        return READ_NONE;
    if (options.all_virtual)
        return READ_ALL;
    if (!debuggee_runs(debuggee))
        return options.index ? READ_INDEXED : READ_ALL;
    if (heap_counts_collections(view))
        return READ_NONE;
    /* No scan could be validated, and the JVM will be held anyway. */
    return has_many_virtual_threads(view) ? READ_NONE : READ_ALL;
}

/* After a request that read none. The plan stays READ_NONE for no second. False without memory. */
static bool plan_second_request(struct debuggee *debuggee, struct job *job) {
    struct virtual_scan *scan = &job->scan;
    if (skip_unmounted(job))
        return true;
    job->may_skip = false;
    job->index = &scan->index;
    if (!heap_counts_collections(&debuggee->view)) {
        note_search_gap(&job->graph, MOVING_THREADS);
        return true;
    }
    bool is_sound = scan_run(scan, &job->graph);
    bool are_few = scan->index.found.list.count < FEW_UNMOUNTED;
    if (!is_sound) {
        note_search_gap(&job->graph, MOVING_THREADS);
        job->plan = are_few ? READ_ALL : READ_NONE;
        return true;
    }
    if (scan_needs_stop(scan, &job->graph)) {
        job->plan = are_few ? READ_ALL : READ_INDEXED;
        return true;
    }
    job->graph = scan->graph;
    return wait_graph_publish(&job->graph, job->request, false);
}

static bool run_second_request(struct debuggee *debuggee, struct decoder *decoder,
                               struct error *error) {
    uint64_t first_pause_us = debuggee->stop.pause_us;
    decoder->holds = true;
    bool succeeded = run_request(debuggee, decoder, error);
    debuggee->stop.pause_us += first_pause_us;
    return succeeded;
}

static bool run_requests(struct debuggee *debuggee, struct job *job, struct decoder *decoder,
                         struct error *error) {
    if (!run_request(debuggee, decoder, error))
        return false;
    if (lacks_unmounted(debuggee)) {
        job->graph.diagnosis->search_gap = UNSAVED_THREADS;
        return true;
    }
    if (job->plan == READ_INDEXED || !jvm_has_virtual_threads(&debuggee->view))
        return true;
    /* The JVM was not held if it had no virtual threads until just now. */
    if (job->plan == READ_ALL)
        return debuggee->view.is_still || run_second_request(debuggee, decoder, error);
    if (!plan_second_request(debuggee, job))
        return error_no_memory(error);
    decoder->knows_objects = job->plan == READ_INDEXED;
    return job->plan == READ_NONE || run_second_request(debuggee, decoder, error);
}

const struct dump *debuggee_diagnose(struct debuggee *debuggee, const struct dump_request *request,
                                     struct diagnosis_options options, struct error *error) {
    AUTO_VIEW struct view before;
    struct view *view = &before;
    view_open(view, &debuggee->jvm, NULL);
    const struct snapshot *snapshot = debuggee->target->snapshot;
    if (options.all_virtual && lacks_unmounted(debuggee)) {
        error_set(error, ERROR_BAD_DATA, "%s", UNSAVED_THREADS);
        return NULL;
    }
    struct job job = {.request = request,
                      .options = options,
                      .may_skip = request->select && !options.all_virtual && !snapshot &&
                                  has_many_virtual_threads(view),
                      .plan = plan_first_request(debuggee, view, options),
                      .index = options.index};
    struct decoder decoder = {.needs_locks = true,
                              .holds = options.all_virtual && jvm_has_virtual_threads(view),
                              .decode = decode,
                              .context = &job};
    bool succeeded = dump_prepare(debuggee, request, &decoder, error) &&
                     run_requests(debuggee, &job, &decoder, error);
    struct diagnosis *diagnosis = job.graph.diagnosis;
    if (succeeded && snapshot) {
        restore_findings(snapshot, &diagnosis->findings);
    } else if (succeeded) {
        report_stalls(&job.graph);
        confirm_blocked_io(&job.graph);
        confirm_pile_ups(&job.graph);
        confirm_blocked_collection(&job.graph);
        drop_symptoms_of_crash(&job.graph);
        findings_rank(&diagnosis->findings);
        wait_graph_end_analysis(&job.graph);
    }
    scan_clear(&job.scan);
    walker_deinit(&job.walker);
    if (!succeeded)
        return NULL;
    if (options.all_virtual && diagnosis->missing_virtual)
        warnings_add(&debuggee->warnings, "%s", diagnosis->missing_virtual);
    return dump_finish(debuggee, request);
}
