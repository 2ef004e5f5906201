#include "commands/heap/heap_hold.h"

#include "commands/io/signals.h"
#include "compat/heap_walk_text.h"

#define COLLECTION_PATIENCE_US 5000000
#define ALLOCATION_PATIENCE_US 1000000
#define LEAST_RETRY_US 50U
#define RETRY_DOUBLINGS 8
#define MAX_WALKS 3
/* Later than this, another walk would cost a server more than a doubt costs us. */
#define LATEST_WALK_US 2000000

/* How long it is worth looking for a better moment than this. */
static uint64_t patience_us(struct heap_hold *hold, const struct error *error) {
    if (hold->inspection.view->is_collecting)
        return COLLECTION_PATIENCE_US;
    bool is_passing = error ? error->code == ERROR_BAD_DATA : !jvm_graph_is_walkable(&hold->graph);
    return is_passing ? ALLOCATION_PATIENCE_US : 0;
}

/* A constant pause can keep step with a JVM's collections, and meet one each time. */
static void pause_before_retry(unsigned tries) {
    usleep(LEAST_RETRY_US << tries % RETRY_DOUBLINGS);
}

static void end_graph(struct heap_hold *hold) {
    if (hold->inspection.view)
        memory_use_excerpts(&hold->inspection.view->memory, NULL);
    jvm_graph_end(&hold->graph);
    return_watch_clear(&hold->returns);
}

static void end_attempt(struct heap_hold *hold) {
    end_graph(hold);
    shell_end_inspection(hold->shell, &hold->inspection);
    console_progress(NULL);
}

static bool begin_graph(struct heap_hold *hold, struct error *error) {
    if (!return_watch_begin(&hold->returns, &hold->inspection, error))
        return false;
    memory_use_excerpts(&hold->inspection.view->memory, hold->shell->classes ?: &hold->classes);
    return jvm_graph_begin(&hold->graph, &hold->inspection, console_progress_in_bytes, error);
}

/* A shell's own hold may move to a later moment, as long as no command has seen it. */
static bool find_walkable_moment(struct heap_hold *hold, bool is_inspecting) {
    struct shell *shell = hold->shell;
    bool may_retry =
        !shell_is_core(shell) && !(hold_is_active(&shell->hold) && shell->hold_was_seen);
    uint64_t began_us = monotonic_us();
    for (unsigned tries = 0; !signals_cancelled(); pause_before_retry(tries++)) {
        struct error error;
        console_delay_progress();
        if ((tries || !is_inspecting) && !shell_begin_inspection(shell, &hold->inspection, true))
            return false;
        bool is_mapped = begin_graph(hold, &error);
        if (!may_retry || monotonic_us() - began_us >= patience_us(hold, is_mapped ? NULL : &error))
            return is_mapped || console_report(&error);
        end_attempt(hold);
        shell_release(shell);
    }
    return false;
}

static bool prepare_walk(struct heap_hold *hold, bool is_repeated) {
    struct shell *shell = hold->shell;
    struct error error;
    bool was_holding = hold_is_active(&shell->hold);
    if (is_repeated) {
        end_graph(hold);
        if (!inspection_repeat(&hold->inspection, &error))
            return console_report(&error);
    }
    if (!find_walkable_moment(hold, is_repeated))
        return false;
    if (!was_holding || hold_is_active(&shell->hold))
        return true;
    /* The shell gave up its hold to find this moment, so it takes over the inspection's. */
    return shell_hold(shell);
}

/* Java code changes the class and size of no object, and puts new ones outside the map. */
static bool depends_on_java_code(const struct heap_hold *hold, struct heap_job job,
                                 const struct error *failure) {
    if (failure)
        return failure->code == ERROR_BAD_DATA || failure->code == ERROR_NOT_FOUND ||
               failure->code == ERROR_BAD_INPUT;
    return job.reads & (READS_CONTENT | READS_FIELDS | READS_REFERENCES) ||
           hold->graph.base.coverage.is_reachable_only ||
           !coverage_is_whole(&hold->graph.base.coverage);
}

static void warn_of_return(struct heap_hold *hold, struct returned_threads returned) {
    char others[48] = "";
    if (returned.count > 1)
        (void)snprintf(others, sizeof others, " and %zu more", returned.count - 1);
    console_warning("%s%s%s%s could not be stopped in native code, and ran Java code during the "
                    "walk: objects made meanwhile, and those that only they lead to, may be "
                    "missing, and fields may be of different moments",
                    returned.name ? "thread \"" : "a thread", returned.name ?: "",
                    returned.name ? "\"" : "", others);
    /* They lead to those objects, or to ZGC's new copies, and are no sign of damage. */
    hold->graph.base.coverage.lost_references = 0;
}

static void prepare_hold(struct heap_hold *hold, struct shell *shell, unsigned reads) {
    *hold = (struct heap_hold){shell, .inspection.debuggee = shell->debuggee};
    if (shell->classes)
        return;
    if (!shell_is_core(shell) && shell->policy != HOLD_ALWAYS)
        console_announce("JVM %d is stopped until its heap has been read.",
                         debuggee_summary(shell->debuggee)->pid);
    hold->classes = prefetch_classes(shell->debuggee, READS_SHAPES | reads);
}

bool heap_hold_share(struct heap_hold *hold, struct shell *shell, unsigned reads) {
    prepare_hold(hold, shell, reads);
    bool is_held = find_walkable_moment(hold, false) && shell_hold(shell);
    end_attempt(hold);
    shell->hold_was_seen = is_held;
    shell->classes = is_held ? &hold->classes : NULL;
    return is_held;
}

bool heap_hold_run(struct heap_hold *hold, struct invocation *call, struct heap_job job) {
    prepare_hold(hold, call->shell, job.reads);
    uint64_t latest_us = monotonic_us() + LATEST_WALK_US;
    for (unsigned walks = 1; prepare_walk(hold, walks > 1); walks++) {
        struct error error;
        struct returned_threads returned = {0};
        if (call->command->clear)
            call->command->clear(job.result);
        memset(job.result, 0, call->command->result_size);
        bool succeeded = job.analyse(&hold->graph, job.options, job.result, &error);
        if (depends_on_java_code(hold, job, succeeded ? NULL : &error))
            returned = return_watch_check(&hold->returns, &hold->graph.walk.map);
        if (returned.count && walks < MAX_WALKS && monotonic_us() < latest_us)
            continue;
        if (returned.count)
            warn_of_return(hold, returned);
        return succeeded || console_report(&error);
    }
    return false;
}

void heap_hold_end(struct heap_hold *hold) {
    end_attempt(hold);
    excerpts_clear(&hold->classes);
}

bool walk_heap(struct invocation *call, heap_analysis *analyse, unsigned reads, const void *options,
               void *result) {
    struct heap_hold hold;
    bool succeeded = heap_hold_run(&hold, call, (struct heap_job){analyse, reads, options, result});
    heap_hold_end(&hold);
    *(struct heap_coverage *)result = hold.graph.base.coverage;
    return succeeded;
}

bool report_coverage(struct invocation *call, const void *result) {
    const struct heap_coverage *coverage = result;
    if (call->format == FORMAT_TEXT)
        write_coverage(console_out(), coverage);
    if (coverage->allocating_threads)
        console_note("%zu %s inside the VM. If one had just taken memory, dead objects "
                     "in it were counted, or its new object was missed.",
                     coverage->allocating_threads,
                     plural(coverage->allocating_threads, "thread was", "threads were"));
    if (coverage->is_reachable_only)
        console_note("Under this collector, only objects that can be reached are found.");
    return coverage_is_whole(coverage) ||
           console_error("the heap could not be walked whole, so the result is incomplete");
}
