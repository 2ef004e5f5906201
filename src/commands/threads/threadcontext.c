#include "analysis/addresses/location_details.h"
#include "analysis/threads/thread_context.h"
#include "commands/framework/command.h"
#include "commands/framework/usage.h"
#include "commands/threads/thread_filter.h"
#include "compat/clhsdb/memory_text.h"
#include "render/json/memory_json.h"

struct context_options {
    bool all, verbose;
};

static const struct command_option OPTIONS[] = {
    {NULL, 'a', NULL, "every Java thread", SETS_FLAG(struct context_options, all)},
    {NULL, 'v', NULL, "say all that findpc would of each register",
     SETS_FLAG(struct context_options, verbose)},
    {0},
};

static bool check_one_choice(struct invocation *call) {
    const struct context_options *options = call->options;
    return options->all == !call->operands.count || usage_error(call);
}

static bool is_java_thread(const struct thread_stack *thread, void *context) {
    (void)context;
    return thread->java != NULL;
}

static bool read_contexts(struct invocation *call, void *result) {
    const struct context_options *options = call->options;
    struct thread_contexts *contexts = result;
    struct inspection *inspection = call->inspection;
    struct thread_selector named = {.text = joined_operands(call)};
    struct thread_filter filter = {&named, !options->all};
    if (!read_thread_contexts(inspection, options->all ? is_java_thread : thread_filter_try,
                              &filter, contexts) ||
        (options->verbose &&
         !add_fleeting_details(inspection, contexts->locations, contexts->location_count)))
        return out_of_memory();
    contexts->is_detailed = options->verbose;
    shell_end_inspection(call->shell, inspection);
    add_structure_details(inspection, contexts->locations, contexts->location_count);
    return thread_filter_all_matched(&filter);
}

const struct command THREADCONTEXT_COMMAND = {
    .name = "threadcontext",
    .offered = AT_PROMPT,
    .operands = "[-v] {-a | THREAD}",
    .summary = "the registers of one thread, or of all Java threads",
    .details = THREAD_HELP,
    .examples = "threadcontext main\n"
                "threadcontext -v -a\n",
    .operand_kind = OPERAND_THREAD,
    .need = NEEDS_STILLNESS,
    .options = OPTIONS,
    .options_size = sizeof(struct context_options),
    .max_operands = ANY_NUMBER,
    .parse = check_one_choice,
    .run = read_contexts,
    .result_size = sizeof(struct thread_contexts),
    .render = {[FORMAT_TEXT] = render_contexts_text, [FORMAT_JSON] = render_contexts_json},
};
