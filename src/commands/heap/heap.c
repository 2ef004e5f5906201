/* `heap`, `retained` and `dominators`. */
#include "analysis/retention/retention_report.h"
#include "commands/heap/heap_hold.h"
#include "render/json/retention_json.h"
#include "render/text/retention_text.h"

#define MOST_ROWS 1000000

struct heap_options {
    uint64_t top; /* 0 if not given */
};

static bool analyse_heap(struct jvm_graph *graph, const void *given, void *result,
                         struct error *error) {
    const struct heap_options *options = given;
    struct retention_report *report = result;
    struct dominator_tree *tree = dominator_tree_build(&graph->base, UINT64_MAX, error);
    report->top = options->top ?: DEFAULT_TOP;
    report->source = arena_printf(&report->arena, "JVM %d", graph->walk.view->memory.target->pid);
    bool succeeded = tree && report_retention(tree, report, error);
    dominator_tree_destroy(tree);
    return succeeded;
}

static bool run_heap(struct invocation *call, void *result) {
    return walk_heap(call, analyse_heap, READS_REFERENCES | READS_FIELDS, call->options, result);
}

static void clear_report(void *result) {
    arena_clear(&((struct retention_report *)result)->arena);
}

static const struct command_option OPTIONS[] = {
    {"top", 0, "N", "the rows of each table (default 20)",
     SETS_COUNT(struct heap_options, top, MOST_ROWS)},
    {0},
};

const struct command HEAP_COMMAND = {
    .name = "heap",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .operands = "[OPTION]...",
    .summary = "say what keeps the heap full: leak suspects and retained sizes",
    .examples = "heap --top 5\n",
    .mode_examples = "jhsdb-c heap 4242\n",
    .options = OPTIONS,
    .options_size = sizeof(struct heap_options),
    .takes_output = true,
    .need = NEEDS_INSTANT,
    .run = run_heap,
    .result_size = sizeof(struct retention_report),
    .render = {[FORMAT_TEXT] = render_retention_text, [FORMAT_JSON] = render_retention_json},
    .conclude = report_coverage,
    .clear = clear_report,
};
