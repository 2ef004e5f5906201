#include "analysis/native_memory/memory_report.h"
#include "commands/framework/command.h"
#include "commands/framework/input_file.h"
#include "commands/heap/retention_commands.h"
#include "compat/heap_walk_text.h"
#include "compat/nmt_text.h"
#include "render/native_memory/memory_output.h"
#include "render/native_memory/nmt_json.h"

struct memory_options {
    bool heap, nmt;
    const char *baseline_file;
    const struct memory_baseline *baseline;
};

/* The second takes the place of the first with --nmt. */
struct memory_result {
    struct memory_report report;
    struct nmt_report tracking;
    bool is_nmt;
    struct heap_coverage coverage; /* with --heap */
};

static bool parse(struct invocation *call) {
    struct memory_options *options = call->options;
    struct error error;
    if (options->nmt && (options->heap || options->baseline_file))
        return console_error("--nmt has no place for --%s; run memory without --nmt for that",
                             options->heap ? "heap" : "baseline");
    if (!options->baseline_file)
        return true;
    if (!claim_input_file(call, options->baseline_file, "the baseline"))
        return false;
    options->baseline = memory_baseline_read(options->baseline_file, call->arena, &error);
    return options->baseline || console_report(&error);
}

struct owner_job {
    struct shell *shell;
    struct memory_report *report;
};

static bool find_owners(struct jvm_graph *graph, const void *options, void *unused,
                        struct error *error) {
    (void)unused;
    const struct owner_job *job = options;
    const struct malloc_report *chunks = &job->report->malloc;
    struct owner_request request = {graph, tree_of_instant(job->shell, graph, error),
                                    chunks->groups.items, chunks->groups.count};
    if (!request.tree)
        return false;
    bool succeeded = holders_find_owners(&job->report->holders, &request, error);
    release_tree(job->shell);
    return succeeded;
}

/* A walk empties its result before each attempt, so it does not get the report as that. */
static bool add_owners(struct invocation *call, struct memory_result *result) {
    struct memory_report *report = &result->report;
    struct memory_result unused = {0};
    struct heap_hold hold;
    struct owner_job job = {call->shell, report};
    bool succeeded = heap_hold_run(
        &hold, call, (struct heap_job){find_owners, RETENTION_READS, &job, .result = &unused});
    heap_hold_end(&hold);
    result->coverage = hold.graph.base.coverage;
    judge_memory_owners(report);
    findings_rank(&report->findings);
    return succeeded;
}

static bool run_memory(struct invocation *call, void *result) {
    const struct memory_options *options = call->options;
    struct memory_result *both = result;
    both->is_nmt = options->nmt;
    if (options->nmt)
        return report_nmt(call->shell->debuggee, &both->tracking, call->error);
    return report_memory(call->shell->debuggee, result, call->error) &&
           (!options->heap || add_owners(call, both)) &&
           (!options->baseline || compare_memory(result, options->baseline, call->error));
}

static bool warn_of_gaps(struct invocation *call, const void *result) {
    const struct memory_report *report = result;
    for (size_t i = 0; i < report->holders.gaps.count; i++)
        console_warning("%s", report->holders.gaps.items[i]);
    if (report->holders.is_torn)
        console_warning(
            "some buffers or streams may be left out, since the JDK's records of them are %s",
            report->holders.has_owners ? "damaged"
                                       : "changing, swapped out, damaged or too many: try --heap");
    for (size_t i = 0; i < report->gaps.count; i++)
        console_warning("%s", report->gaps.items[i]);
    const struct nmt_report *tracking = &((const struct memory_result *)result)->tracking;
    for (size_t i = 0; i < tracking->nmt.gaps.count; i++)
        console_warning("%s", tracking->nmt.gaps.items[i]);
    return !report->holders.has_owners ||
           judge_coverage(call, &((const struct memory_result *)result)->coverage);
}

static void render_text(struct writer *out, const void *result) {
    const struct memory_result *both = result;
    if (both->is_nmt)
        write_nmt_text(out, &both->tracking);
    else
        render_memory_report_text(out, &both->report);
    if (both->report.holders.has_owners)
        write_coverage(out, &both->coverage);
}

static void render_json(struct writer *out, const void *result) {
    const struct memory_result *both = result;
    if (both->is_nmt)
        write_nmt_json(out, &both->tracking);
    else
        render_memory_report_json(out, &both->report);
}

static void clear_report(void *result) {
    struct memory_result *both = result;
    memory_report_clear(&both->report);
    nmt_report_clear(&both->tracking);
}

static const struct command_option OPTIONS[] = {
    {"heap", 0, NULL, "walk the heap, to say what keeps buffers and streams alive",
     SETS_FLAG(struct memory_options, heap)},
    {"nmt", 0, NULL, "print what Native Memory Tracking has recorded, as jcmd does",
     SETS_FLAG(struct memory_options, nmt)},
    {"baseline", 0, "FILE", "show what has grown since this earlier JSON result",
     SETS_TEXT(struct memory_options, baseline_file), .kind = OPERAND_FILE},
    {0},
};

const struct command MEMORY_COMMAND = {
    .name = "memory",
    .offered = EVERYWHERE,
    .target = ONE_TARGET,
    .operands = "[OPTION]...",
    .summary = "say where the resident memory is, and whose it is",
    .examples = "memory --heap\n",
    .mode_examples = "jhsdb-c memory 4242\n"
                     "jhsdb-c memory 4242 -o earlier.json\n"
                     "jhsdb-c memory 4242 --baseline earlier.json\n",
    .options = OPTIONS,
    .options_size = sizeof(struct memory_options),
    .takes_output = true,
    .parse = parse,
    .need = NEEDS_INSTANT,
    .run = run_memory,
    .result_size = sizeof(struct memory_result),
    .render = {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json},
    .conclude = warn_of_gaps,
    .clear = clear_report,
};
