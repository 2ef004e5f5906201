#include "commands/framework/input_file.h"
#include "commands/heap/hprof_source.h"
#include "commands/heap/retention_commands.h"
#include "compat/heap_walk_text.h"
#include "render/html/heap_html.h"
#include "render/retention/retention_json.h"
#include "render/retention/retention_text.h"

/* A page has room for every object that the tree has. */
#define PAGE_TOP 1000

struct heap_options {
    uint64_t top; /* 0 if not given */
    const char *baseline_file;
    const struct heap_baseline *baseline;
};

static bool analyse(const struct invocation *call, struct dominator_tree *tree,
                    struct retention_report *report, struct error *error) {
    const struct heap_options *options = call->options;
    report->top = options->top ?: call->format == FORMAT_HTML ? PAGE_TOP : DEFAULT_TOP;
    report->limits_json = options->top != 0;
    report->growth.baseline = options->baseline;
    return report_retention(tree, report, error);
}

static bool analyse_jvm(struct jvm_graph *graph, const void *invocation, void *result,
                        struct error *error) {
    const struct invocation *call = invocation;
    struct retention_report *report = result;
    struct dominator_tree *tree = tree_of_instant(call->shell, graph, error);
    if (!tree)
        return false;
    report->source = arena_printf(&report->arena, "JVM %d", graph->walk.view->memory.target->pid);
    bool succeeded = analyse(call, tree, report, error);
    release_tree(call->shell);
    return succeeded;
}

static bool parse(struct invocation *call) {
    struct heap_options *options = call->options;
    struct error error;
    recognise_hprof(call);
    if (!options->baseline_file)
        return true;
    if (!claim_input_file(call, options->baseline_file, "the baseline"))
        return false;
    options->baseline = heap_baseline_read(options->baseline_file, call->arena, &error);
    return options->baseline || console_report(&error);
}

static bool run_heap(struct invocation *call, void *result) {
    if (call->targets.heap_dump)
        return analyse_hprof(call, analyse, result);
    struct stop *stop = debuggee_stop(call->shell->debuggee);
    uint64_t earlier_us = stop->pause_us;
    bool succeeded = walk_heap(call, analyse_jvm, RETENTION_READS, call, result);
    ((struct retention_report *)result)->pause_us = stop->pause_us - earlier_us;
    return succeeded;
}

static void render_text(struct writer *out, const void *result) {
    render_retention_text(out, result);
    write_coverage(out, &((const struct retention_report *)result)->coverage);
}

static void clear_report(void *result) {
    arena_clear(&((struct retention_report *)result)->arena);
}

static const struct command_option OPTIONS[] = {
    {"hprof", 0, "FILE", "read a heap dump instead; it may be compressed, or - for a pipe",
     take_hprof, .kind = OPERAND_FILE},
    {"top", 0, "N", TOP_HELP, SETS_COUNT(struct heap_options, top, MOST_ROWS)},
    {"baseline", 0, "FILE", "show what has grown since this earlier JSON result",
     SETS_TEXT(struct heap_options, baseline_file), .kind = OPERAND_FILE},
    {0},
};

const struct command HEAP_COMMAND = {
    .name = "heap",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .operands = "[OPTION]...",
    .summary = "say what keeps the heap full: leak suspects and retained sizes",
    .examples = "heap --top 5\n",
    .mode_examples = "jhsdb-c heap 4242\n"
                     "jhsdb-c heap --hprof java_pid4242.hprof\n"
                     "jhsdb-c heap 4242 --baseline earlier.json -o heap.html\n",
    .options = OPTIONS,
    .options_size = sizeof(struct heap_options),
    .takes_output = true,
    .parse = parse,
    .need = NEEDS_INSTANT,
    .run = run_heap,
    .result_size = sizeof(struct retention_report),
    .render = {[FORMAT_TEXT] = render_text,
               [FORMAT_JSON] = render_retention_json,
               [FORMAT_HTML] = render_retention_html},
    .conclude = judge_coverage,
    .clear = clear_report,
};

bool report_heap(const struct invocation *call, struct retention_report *report) {
    struct invocation step = *call;
    step.command = &HEAP_COMMAND;
    step.options = &(struct heap_options){0};
    if (!run_heap(&step, report))
        return false;
    if (!coverage_is_whole(&report->coverage))
        console_warning("the heap could not be walked whole, so its findings may be incomplete");
    return true;
}
