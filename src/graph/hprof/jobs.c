/* Work on several threads that shows its progress and can be cancelled. */
#include "base/parallel.h"
#include "graph/hprof/parts.h"

static bool is_not_cancelled(const struct hprof_graph *graph, struct error *error) {
    const atomic_int *cancel = graph->request.watch.cancel;
    return !cancel || !*cancel || error_set(error, ERROR_CANCELLED, "cancelled");
}

bool report_hprof_progress(struct object_graph *base, const char *phase, uint64_t bytes_done,
                           struct error *error) {
    const struct hprof_graph *graph = hprof_graph_of(base);
    if (graph->request.watch.progress)
        graph->request.watch.progress(phase, bytes_done, base->coverage.total);
    return is_not_cancelled(graph, error);
}

bool job_goes_on(struct hprof_job *job, uint64_t added, struct error *error) {
    struct object_graph *base = &job->graph->base;
    double share = (double)(atomic_fetch_add(&job->done, added) + added) / (double)(job->total + 1);
    return pthread_equal(pthread_self(), job->caller)
               ? report_hprof_progress(base, job->phase,
                                       (uint64_t)(share * (double)base->coverage.total), error)
               : is_not_cancelled(job->graph, error);
}

static void take_tasks(void *context, size_t worker, size_t end) {
    struct hprof_job *job = context;
    struct error error;
    (void)end; /* one thread does the work of all its slice */
    for (size_t task; !job->has_failed && (task = job->next++) < job->count;)
        if (!job->work(job, (unsigned)worker, task, &error) &&
            !atomic_exchange(&job->has_failed, true))
            *job->error = error;
}

bool run_job(struct hprof_job *job, struct error *error) {
    job->error = error;
    job->caller = pthread_self();
    share_work(job->is_serial ? 1 : MIN(job->count, GRAPH_WORKERS), 1, take_tasks, job);
    return !job->has_failed;
}
