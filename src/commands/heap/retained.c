/* `retained` and `dominators`. */
#include "analysis/values/evaluation.h"
#include "commands/heap/retention_commands.h"
#include "commands/threads/frame.h"
#include "render/retention/retention_json.h"
#include "render/retention/retention_text.h"
#include "session/request.h"
#include "target/cgroup.h"

struct dominator_tree *tree_of_instant(struct shell *shell, struct jvm_graph *graph,
                                       struct error *error) {
    if (shell->tree && dominator_tree_rebind(shell->tree, &graph->base, error))
        return shell->tree;
    dominator_tree_destroy(shell->tree);
    return shell->tree = dominator_tree_build(&graph->base, spare_memory(), error);
}

void release_tree(struct shell *shell) {
    if (shell_is_core(shell) ||
        (hold_is_active(&shell->hold) && coverage_is_whole(&shell->tree->graph->coverage)))
        return;
    dominator_tree_destroy(shell->tree);
    shell->tree = NULL;
}

struct retained_options {
    uint64_t top;
};

static bool describe(struct jvm_graph *graph, const void *invocation, void *result,
                     struct error *error) {
    const struct invocation *call = invocation;
    struct retained_report *report = result;
    struct inspection *inspection = graph->walk.inspection;
    struct evaluation_scope scope = {inspection, graph, current_locals(call->shell, inspection),
                                     call->arena};
    uint64_t address =
        call->operands.count ? evaluate_to_object(&scope, call->operands.items[0], error) : 0;
    struct dominator_tree *tree =
        address || !call->operands.count ? tree_of_instant(call->shell, graph, error) : NULL;
    if (!tree)
        return false;
    report->top = ((const struct retained_options *)call->options)->top ?: DEFAULT_TOP;
    bool succeeded =
        report_retained(tree, heap_map_address(&graph->walk.map, address), report, error);
    release_tree(call->shell);
    return succeeded;
}

static bool run(struct invocation *call, void *result) {
    return walk_heap(call, describe, RETENTION_READS, call, result);
}

static void clear(void *result) {
    arena_clear(&((struct retained_report *)result)->arena);
}

static const struct command_option OPTIONS[] = {
    {"top", 0, "N", TOP_HELP, SETS_COUNT(struct retained_options, top, MOST_ROWS)},
    {0},
};

#define ONCE_HELP "The dominator tree is computed once for a core, and once for each pause.\n"
#define OF_RETAINED_REPORT                                                                         \
    .offered = AT_PROMPT, .options = OPTIONS, .options_size = sizeof(struct retained_options),     \
    .max_operands = 1, .operand_kind = OPERAND_EXPRESSION, .need = NEEDS_INSTANT, .run = run,      \
    .result_size = sizeof(struct retained_report), .conclude = report_coverage, .clear = clear,    \
    .walks_heap = true

const struct command RETAINED_COMMAND = {
    .name = "retained",
    .operands = "ADDRESS|EXPRESSION [--top N]",
    .summary = "how much an object keeps alive, of what, and what holds it",
    .details = ONCE_HELP,
    .examples = "retained System.props\n",
    .min_operands = 1,
    .render = {[FORMAT_TEXT] = render_retained_text, [FORMAT_JSON] = render_retained_json},
    OF_RETAINED_REPORT,
};

const struct command DOMINATORS_COMMAND = {
    .name = "dominators",
    .operands = "[ADDRESS|EXPRESSION] [--top N]",
    .summary = "the largest objects of the heap, or those beneath one object, as a tree",
    .details = ONCE_HELP,
    .examples = "dominators\n"
                "dominators System.props --top 5\n",
    .render = {[FORMAT_TEXT] = render_dominators_text, [FORMAT_JSON] = render_retained_json},
    OF_RETAINED_REPORT,
};
