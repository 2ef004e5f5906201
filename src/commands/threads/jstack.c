/* jhsdb's commands for the stacks of all threads. */
#include "commands/heap/heap_hold.h"
#include "commands/threads/thread_filter.h"
#include "compat/clhsdb/clhsdb_stacks.h"
#include "render/json/stack_json.h"
#include "session/request.h"
#include "target/snapshot/snapshot.h"

struct jstack_options {
    bool mixed, verbose, locks;
};

struct jstack_result {
    struct thread_report report; /* first, since that is what the renderers take */
    struct synchronizers locks;
    struct heap_coverage coverage;
};

static bool find_locks(struct jvm_graph *graph, const void *unused, void *result,
                       struct error *error) {
    (void)unused;
    return find_synchronizers(graph, &((struct jstack_result *)result)->locks, error);
}

static const struct dump *dump_all(struct shell *shell) {
    return dump_filtered(shell->debuggee, (struct dump_request){0}, WITH_DIAGNOSIS,
                         &(struct thread_filter){0}, shell->virtual_index);
}

static void rehearse_dump(void *shell) {
    dump_all(shell);
}

static struct owned_mutexes read_mutexes(struct invocation *call) {
    struct debuggee *debuggee = call->shell->debuggee;
    struct snapshot *snapshot = debuggee->target->snapshot;
    size_t misses = snapshot ? snapshot->misses : 0;
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, call->arena);
    struct owned_mutexes mutexes = owned_vm_mutexes(&view);
    if (snapshot) /* an older one has not saved them, and its stacks are none the worse */
        snapshot->misses = misses;
    return mutexes;
}

/* Stacks matter most, so they are a result even if the heap cannot be walked. */
static bool dump_all_threads(struct invocation *call, void *storage) {
    const struct jstack_options *options = call->options;
    struct jstack_result *result = storage;
    struct shell *shell = call->shell;
    struct heap_hold hold;
    struct heap_job job = {find_locks, READS_LOCKS, NULL, result, {rehearse_dump, shell}};
    bool has_locks = options->locks && heap_hold_run(&hold, call, job);
    /* So as not to lengthen the stop, a mutex counts if it has one owner before and after. */
    struct owned_mutexes mutexes = options->mixed ? read_mutexes(call) : (struct owned_mutexes){0};
    const struct dump *dump = dump_all(shell);
    if (mutexes.count)
        keep_common_mutexes(&mutexes, read_mutexes(call));
    result->report =
        (struct thread_report){dump, options->mixed, options->verbose || shell->verbose,
                               has_locks ? &result->locks : NULL, .mutexes = mutexes};
    if (options->locks) {
        heap_hold_end(&hold);
        result->coverage = hold.graph.base.coverage;
    }
    call->is_partial = options->locks && !has_locks;
    return result->report.dump;
}

static bool report_doubts(struct invocation *call, const void *storage) {
    const struct jstack_result *result = storage;
    return !result->report.locks || report_coverage(call, &result->coverage);
}

static void clear_result(void *result) {
    synchronizers_clear(&((struct jstack_result *)result)->locks);
}

#define LOCKS_HELP "also the java.util.concurrent locks that each thread owns, by a heap walk"

static const struct command_option PROMPT_OPTIONS[] = {
    {NULL, 'v', NULL, "add each Java frame's pc and Method*, which findpc accepts",
     SETS_FLAG(struct jstack_options, verbose)},
    {NULL, 'l', NULL, LOCKS_HELP, SETS_FLAG(struct jstack_options, locks)},
    {0},
};

static const struct command_option MODE_OPTIONS[] = {
    {"mixed", 0, NULL, "also native frames, and the threads that run no Java code",
     SETS_FLAG(struct jstack_options, mixed)},
    {"locks", 0, NULL, LOCKS_HELP, SETS_FLAG(struct jstack_options, locks)},
    {0},
};

#define DUMPS_ALL_THREADS                                                                          \
    .options_size = sizeof(struct jstack_options), .need = NEEDS_INSTANT, .diagnoses = true,       \
    .run = dump_all_threads, .result_size = sizeof(struct jstack_result),                          \
    .render = {[FORMAT_TEXT] = render_jstack_text, [FORMAT_JSON] = render_thread_stacks_json},     \
    .conclude = report_doubts, .clear = clear_result

const struct command PSTACK_COMMAND = {
    .name = "pstack",
    .offered = AT_PROMPT,
    .operands = "[-v] [-l]",
    .summary = "mixed stacks, in jhsdb's format",
    .examples = "pstack -v\n",
    .options = PROMPT_OPTIONS,
    .defaults = &(const struct jstack_options){.mixed = true},
    DUMPS_ALL_THREADS,
};

const struct command JSTACK_COMMAND = {
    .name = "jstack",
    .offered = AT_PROMPT,
    .operands = "[-v] [-l]",
    .summary = "Java stacks, in jhsdb's format",
    .examples = "jstack -v\n",
    .options = PROMPT_OPTIONS,
    DUMPS_ALL_THREADS,
};

const struct command JSTACK_MODE = {
    .name = "jstack",
    .offered = AS_MODE,
    .target = ONE_TARGET,
    .is_jhsdb_mode = true,
    .operands = "[--mixed] [--locks]",
    .summary = "print stacks and deadlocks, as jhsdb does",
    .mode_examples = "jhsdb-c jstack --pid 4242 --mixed\n",
    .options = MODE_OPTIONS,
    DUMPS_ALL_THREADS,
};
