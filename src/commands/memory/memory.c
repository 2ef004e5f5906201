#include "analysis/native_memory/memory_report.h"
#include "commands/framework/command.h"
#include "render/native_memory/memory_output.h"

struct memory_options {
    struct memory_request request;
    bool heap;
    const char *baseline_file;
};

static bool run_memory(struct invocation *call, void *result) {
    const struct memory_options *options = call->options;
    return report_memory(call->shell->debuggee, &options->request, result, call->error);
}

static bool warn_of_gaps(struct invocation *call, const void *result) {
    (void)call;
    const struct memory_report *report = result;
    for (size_t i = 0; i < report->gaps.count; i++)
        console_warning("%s", report->gaps.items[i]);
    return true;
}

static void clear_report(void *result) {
    memory_report_clear(result);
}

static const struct command_option OPTIONS[] = {
    {"heap", 0, NULL, "walk the heap, to say what keeps buffers and streams alive",
     SETS_FLAG(struct memory_options, heap)},
    {"nmt", 0, NULL, "print what Native Memory Tracking has recorded, as jcmd does",
     SETS_FLAG(struct memory_options, request.nmt)},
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
    .need = NEEDS_INSTANT,
    .run = run_memory,
    .result_size = sizeof(struct memory_report),
    .render =
        {[FORMAT_TEXT] = render_memory_report_text, [FORMAT_JSON] = render_memory_report_json},
    .conclude = warn_of_gaps,
    .clear = clear_report,
};
