#include "analysis/hs_err/crash_log.h"
#include "commands/heap/retention_commands.h"
#include "commands/incident/fleet.h"
#include "render/html/triage_html.h"
#include "render/triage/triage_output.h"

struct diagnose_options {
    bool all, heap, strict, verbose;
};

struct diagnose_result {
    struct invocation *call;
    struct triage triage;
    struct retention_report heap;
    const char *label; /* of one JVM among several; else NULL */
};

static bool is_fleet(const struct invocation *call) {
    return ((const struct diagnose_options *)call->options)->all || call->targets.list.count > 1;
}

static bool check_options(struct invocation *call) {
    if (call->format == FORMAT_HTML && is_fleet(call))
        return console_error("a page is for one JVM; for several, use --format text or json");
    return call->where == AT_PROMPT || is_fleet(call) || call->targets.list.count ||
           console_error(NO_TARGET_GIVEN);
}

static const struct retention_report *analyse_heap(void *context) {
    struct diagnose_result *result = context;
    return report_heap(result->call, &result->heap) ? &result->heap : NULL;
}

static bool examine(struct invocation *call, struct diagnose_result *result) {
    const struct diagnose_options *options = call->options;
    struct shell *shell = call->shell;
    struct triage_request request = {shell->target.core.path, options->heap, analyse_heap, result};
    if (shell->crash_log)
        return triage_crash_log(&shell->crash_log->dump, request.core_path, &result->triage,
                                call->error);
    shell_release(shell); /* a held JVM could not be watched */
    bool succeeded = triage_jvm(shell->debuggee, &request, &result->triage, call->error);
    report_warnings(shell->debuggee);
    return succeeded;
}

static bool diagnose_attached(struct invocation *call, const char *label) {
    const struct diagnose_options *options = call->options;
    AUTO_FREE struct diagnose_result *result = calloc(1, sizeof *result);
    if (!result)
        return out_of_memory();
    result->call = call;
    result->label = label;
    bool succeeded = examine(call, result);
    const struct findings *findings = &result->triage.findings;
    if (succeeded)
        emit(call, result);
    if (succeeded && options->strict && findings->list.count &&
        findings->list.items[0]->severity == SEVERITY_PROBLEM)
        call->status = STATUS_STRICT;
    triage_clear(&result->triage);
    arena_clear(&result->heap.arena);
    return succeeded;
}

static bool run(struct invocation *call, void *result) {
    (void)result;
    if (((const struct diagnose_options *)call->options)->all &&
        !targets_add_running(&call->targets))
        return false;
    if (is_fleet(call))
        return run_on_fleet(call, diagnose_attached);
    return (call->where == AT_PROMPT || shell_attach(call->shell, call->targets.list.items[0])) &&
           diagnose_attached(call, NULL);
}

static void render_text(struct writer *out, const void *part) {
    const struct diagnose_result *result = part;
    bool verbose = ((const struct diagnose_options *)result->call->options)->verbose ||
                   result->call->shell->verbose;
    if (result->label) {
        write_format(out, "%s  ", result->label);
        write_triage_line(out, &result->triage);
    } else {
        write_triage_text(out, &result->triage, verbose);
    }
}

static void render_json(struct writer *out, const void *part) {
    const struct diagnose_result *result = part;
    JSON_RECORD (json, out) {
        json_triage(json, &result->triage);
        json_string(json, "file", result->call->shell->target.core.path);
    }
}

static void render_html(struct writer *out, const void *part) {
    const struct diagnose_result *result = part;
    write_triage_page(out, &(struct triage_page){.triage = &result->triage});
}

static const struct command_option OPTIONS[] = {
    {"all", 0, NULL, "every JVM that list shows, with one line for each",
     SETS_FLAG(struct diagnose_options, all), .only = AS_MODE},
    {"heap", 0, NULL, "also say what fills the heap, for which the JVM is stopped longer",
     SETS_FLAG(struct diagnose_options, heap)},
    {"strict", 0, NULL, "exit with status 3 if a finding is a problem",
     SETS_FLAG(struct diagnose_options, strict)},
    {"verbose", 'v', NULL, "all findings, with the evidence for notes too",
     SETS_FLAG(struct diagnose_options, verbose)},
    {0},
};

const struct command DIAGNOSE_COMMAND = {
    .name = "diagnose",
    .offered = EVERYWHERE,
    .target = MANY_TARGETS,
    .operands = "[OPTION]...",
    .summary = "say what is wrong with a JVM, worst first",
    .details =
        "It watches a live JVM for two seconds, which runs meanwhile even if it was paused.\n",
    .examples = "diagnose\n",
    .mode_examples = "jhsdb-c diagnose 4242\n"
                     "jhsdb-c diagnose 4242 -o incident.html\n"
                     "jhsdb-c diagnose --core hs_err_pid4242.log\n"
                     "jhsdb-c diagnose --all --format json\n",
    .options = OPTIONS,
    .options_size = sizeof(struct diagnose_options),
    .takes_output = true,
    .parse = check_options,
    .need = NEEDS_INSTANT,
    .reads_hs_err = true,
    .run = run,
    .render =
        {[FORMAT_TEXT] = render_text, [FORMAT_JSON] = render_json, [FORMAT_HTML] = render_html},
};
