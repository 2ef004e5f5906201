#include "commands/heap/heap_hold.h"

#include "base/input/scratch_file.h"
#include "base/log.h"
#include "commands/io/signals.h"
#include "compat/heap_walk_text.h"
#include "graph/jvm/allocations.h"
#include "session/request.h"

#define COLLECTION_PATIENCE_US 5000000
#define ALLOCATION_PATIENCE_US 1000000
#define LEAST_RETRY_US 50U
#define RETRY_DOUBLINGS 8
/* Another stop costs the JVM less than waiting for its allocations does. */
#define PLAIN_TRIES 2
#define HELPING_TRIES 12
#define MAX_WALKS 3
#define READS_OBJECTS (READS_LOCKS | READS_FIELDS | READS_REFERENCES)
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
    if (hold->inspection.view) {
        memory_use_excerpts(&hold->inspection.view->memory, NULL);
        memory_borrow(&hold->inspection.view->memory, false);
    }
    jvm_graph_end(&hold->graph);
    return_watch_clear(&hold->returns);
}

static void end_attempt(struct heap_hold *hold) {
    end_graph(hold);
    shell_end_inspection(hold->shell, &hold->inspection);
    console_progress(NULL);
}

static struct memory_copy *frozen_copy(const struct heap_hold *hold) {
    return frozen_copy_of(hold->shell->debuggee->target);
}

static bool begin_graph(struct heap_hold *hold, struct error *error) {
    if (!frozen_copy(hold) && !return_watch_begin(&hold->returns, &hold->inspection, error))
        return false;
    memory_use_excerpts(&hold->inspection.view->memory, hold->shell->classes ?: &hold->classes);
    return jvm_graph_begin(&hold->graph, &hold->inspection, console_progress_in_bytes, error);
}

static bool begin_graph_after_allocations(struct heap_hold *hold, struct error *error) {
    bool are_done;
    end_graph(hold);
    if (!let_allocations_finish(&hold->inspection, &are_done, error) || !begin_graph(hold, error))
        return false;
    hold->has_waiting_threads = are_done;
    if (are_done)
        hold->graph.base.coverage.allocating_threads = 0;
    return true;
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
        hold->has_waiting_threads = false;
        const struct heap_coverage *coverage = &hold->graph.base.coverage;
        bool is_helping = may_retry && tries >= PLAIN_TRIES && tries < PLAIN_TRIES + HELPING_TRIES;
        if (is_mapped && is_helping && coverage->allocating_threads)
            is_mapped = begin_graph_after_allocations(hold, &error);
        bool has_help_left =
            tries + 1 < PLAIN_TRIES + HELPING_TRIES && coverage->allocating_threads;
        if (!may_retry || (!has_help_left && monotonic_us() - began_us >=
                                                 patience_us(hold, is_mapped ? NULL : &error)))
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
    return job.reads & READS_OBJECTS || hold->graph.base.coverage.is_reachable_only ||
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

static void announce(const struct heap_hold *hold) {
    const struct heap_copy *copy = &hold->copy;
    char estimate[32] = "";
    if (copy->memory.target || copy->expected_us)
        (void)snprintf(estimate, sizeof estimate, ": about %.1f s",
                       MAX((double)copy->expected_us / 1e6, 0.1));
    console_announce("JVM %d is stopped until its heap has been read%s%s%s%s.",
                     debuggee_summary(hold->shell->debuggee)->pid,
                     (const char *[]){"", " into memory", " into a file in "}[copy->place],
                     copy->place == COPY_IN_FILE ? scratch_folder() : "",
                     copy->lacks_room ? ", as there is no memory to spare for a copy" : "",
                     estimate);
}

static void prepare_hold(struct heap_hold *hold, struct shell *shell, unsigned reads) {
    *hold = (struct heap_hold){shell, .inspection.debuggee = shell->debuggee};
    if (shell->classes)
        return;
    if (debuggee_runs(shell->debuggee) && shell->policy != HOLD_ALWAYS)
        heap_copy_prepare(&hold->copy, shell->debuggee, reads);
    if (!shell_is_core(shell) && shell->policy != HOLD_ALWAYS)
        announce(hold);
    if (!hold->copy.place)
        hold->classes =
            prefetch_classes(shell->debuggee, READS_SHAPES | (reads & ~(unsigned)READS_EVERYTHING));
}

/* Lets the JVM run if it can be copied. With a step, the graph is of no more use. */
static void go_on_from_copy(struct heap_hold *hold, struct held_step step) {
    struct memory_copy *memory = &hold->copy.memory;
    if (hold->copy.place && heap_copy_take(&hold->copy, &hold->graph)) {
        memory_copy_detach(memory);
        hold->returned = return_watch_check(&hold->returns, &hold->graph.walk.map);
        if (hold->returned.name)
            hold->returned.name = arena_string(&hold->names, hold->returned.name);
        memory_copy_attach(memory);
        if (step.run)
            step.run(step.context);
        memory_copy_freeze(memory);
    } else if (hold->copy.place) {
        hold->copy.place = COPY_NOWHERE;
        if (!signals_cancelled())
            console_note("The copy has run out of room, so the JVM stays stopped.");
    }
}

/* Each report begins with an inspection of its own. */
static void inspect_again(void *hold) {
    struct error ignored;
    inspection_repeat(&((struct heap_hold *)hold)->inspection, &ignored);
}

bool heap_hold_share(struct heap_hold *hold, struct shell *shell, unsigned reads,
                     struct held_step step) {
    prepare_hold(hold, shell, reads);
    bool is_held = find_walkable_moment(hold, false) && shell_hold(shell);
    if (is_held)
        go_on_from_copy(hold, step.run ? step : (struct held_step){inspect_again, hold});
    if (hold->returned.count)
        warn_of_return(hold, hold->returned);
    end_attempt(hold);
    shell->hold_was_seen = is_held;
    shell->classes = is_held ? &hold->classes : NULL;
    return is_held;
}

static bool begin_walk(struct heap_hold *hold, struct heap_job job, bool is_repeated) {
    struct error error;
    if (!prepare_walk(hold, is_repeated))
        return false;
    go_on_from_copy(hold, job.rehearse);
    if (!hold->copy.place || !job.rehearse.run)
        return true;
    size_t allocating_threads = hold->graph.base.coverage.allocating_threads;
    end_graph(hold);
    bool has_begun = inspection_repeat(&hold->inspection, &error) && begin_graph(hold, &error);
    hold->graph.base.coverage.allocating_threads = allocating_threads;
    return has_begun || console_report(&error);
}

/* The next copy has the pages that this one lacked. The last walk is of the JVM itself. */
static void give_up_moment(struct heap_hold *hold, bool is_next_last) {
    if (frozen_copy(hold) && !hold->copy.place)
        console_warning("the copy of the heap lacks some of the VM's records, so the remaining "
                        "reports are of a later moment");
    end_attempt(hold);
    shell_release(hold->shell);
    if (is_next_last)
        hold->copy.place = COPY_NOWHERE;
}

/* A copy that a thread has spoilt is not worth walking, as long as another costs the JVM little. */
static bool begin_unspoilt_walk(struct heap_hold *hold, struct heap_job job, bool is_repeated,
                                uint64_t latest_us, unsigned *walks) {
    uint64_t pause_us = hold->copy.expected_us;
    for (; begin_walk(hold, job, is_repeated); ++*walks, is_repeated = false) {
        if (!frozen_copy(hold) || !hold->returned.count || !(job.reads & READS_OBJECTS) ||
            *walks >= MAX_WALKS || monotonic_us() + pause_us * 2 * MAX_WALKS >= latest_us)
            return true;
        log_debug("heap: copying again, as a thread has run Java code");
        give_up_moment(hold, false);
        usleep((useconds_t)pause_us); /* for the JVM to catch up */
    }
    return false;
}

static bool met_unfinished_object(const struct heap_hold *hold) {
    const struct heap_coverage *coverage = &hold->graph.base.coverage;
    return (hold->has_waiting_threads || coverage->allocating_threads) && coverage->skipped &&
           hold->inspection.began_stop;
}

static void empty_result(const struct command *command, void *result) {
    if (command->clear)
        command->clear(result);
    memset(result, 0, command->result_size);
}

bool heap_hold_run(struct heap_hold *hold, struct invocation *call, struct heap_job job) {
    prepare_hold(hold, call->shell, job.reads);
    uint64_t latest_us = monotonic_us() + LATEST_WALK_US;
    bool is_inspecting = false;
    for (unsigned walks = 1; begin_unspoilt_walk(hold, job, is_inspecting, latest_us, &walks);
         walks++) {
        struct error error;
        struct returned_threads returned = {0};
        const struct memory_copy *copy = frozen_copy(hold);
        size_t misses = copy ? copy->misses : 0;
        empty_result(call->command, job.result);
        memory_borrow(&hold->inspection.view->memory, copy != NULL);
        bool succeeded = job.analyse(&hold->graph, job.options, job.result, &error);
        if (depends_on_java_code(hold, job, succeeded ? NULL : &error))
            returned =
                copy ? hold->returned : return_watch_check(&hold->returns, &hold->graph.walk.map);
        bool is_mixed = copy && copy->misses > misses && !signals_cancelled();
        bool was_unfinished = met_unfinished_object(hold);
        is_inspecting = !copy && !was_unfinished;
        if (is_mixed || (walks < MAX_WALKS &&
                         (was_unfinished || (returned.count && monotonic_us() < latest_us)))) {
            log_debug("heap: walking again: mixed=%d unfinished=%d returned=%zu", is_mixed,
                      was_unfinished, returned.count);
            if (!is_inspecting)
                give_up_moment(hold, is_mixed && walks + 1 >= MAX_WALKS);
            continue;
        }
        if (returned.count)
            warn_of_return(hold, returned);
        return succeeded || console_report(&error);
    }
    return false;
}

void heap_hold_clear(struct heap_hold *hold) {
    heap_copy_clear(&hold->copy);
    excerpts_clear(&hold->classes);
    arena_clear(&hold->names);
}

void heap_hold_end(struct heap_hold *hold) {
    end_attempt(hold);
    heap_hold_clear(hold);
}

bool walk_heap(struct invocation *call, heap_analysis *analyse, unsigned reads, const void *options,
               void *result) {
    struct heap_hold hold;
    bool succeeded =
        heap_hold_run(&hold, call, (struct heap_job){analyse, reads, options, .result = result});
    heap_hold_end(&hold);
    *(struct heap_coverage *)result = hold.graph.base.coverage;
    return succeeded;
}

bool report_coverage(struct invocation *call, const void *result) {
    if (call->format == FORMAT_TEXT)
        write_coverage(console_out(), result);
    return judge_coverage(call, result);
}

bool judge_coverage(struct invocation *call, const void *result) {
    const struct heap_coverage *coverage = result;
    (void)call;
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
