/* jhsdb's commands for one Java thread, or for each. */
#include "commands/framework/usage.h"
#include "commands/threads/thread_filter.h"
#include "compat/clhsdb/clhsdb_stacks.h"
#include "render/json/stack_json.h"

#define CHOICE_HELP "It becomes the current thread, for frame and locals.\n"

static bool choose_thread(struct shell *shell, const struct thread_stack *thread,
                          const struct thread_filter *filter) {
    if (!thread->java)
        return unless_clhsdb("Couldn't find thread %s", filter->selectors[0].text) &&
               console_error("'%s' is not a Java thread; try stack --thread %d",
                             filter->selectors[0].text, thread->nid);
    bool is_virtual = thread_filter_wants_mounted(filter, thread);
    int64_t java_id = (is_virtual ? thread->java->mounted : thread->java)->java_id;
    shell_choose_thread(shell, (struct chosen_thread){thread->nid, java_id, is_virtual});
    return true;
}

/* The thread that the operands name; with -a or without operands, all. */
static bool dump_threads(struct invocation *call, struct thread_report *report, bool with_locks) {
    struct thread_selector named = {.text = joined_operands(call)};
    struct thread_filter filter = {&named, call->operands.count && !is_word(named.text, "-a")};
    report->is_for_clhsdb = call->shell->is_clhsdb;
    report->dump = dump_filtered(call->shell->debuggee, (struct dump_request){.locks = with_locks},
                                 STACKS_ALONE, &filter, NULL);
    /* Of several with that name, a Java thread comes first. */
    return report->dump && thread_filter_all_matched(&filter) &&
           (!filter.count || choose_thread(call->shell, report->dump->threads, &filter));
}

static bool dump_with_locks(struct invocation *call, void *report) {
    return dump_threads(call, report, true);
}

static bool dump_without_locks(struct invocation *call, void *report) {
    return dump_threads(call, report, false);
}

const struct command WHERE_COMMAND = {
    .name = "where",
    .offered = AT_PROMPT,
    .operands = "[-a | THREAD]",
    .summary = "the Java stack of one thread, or of all",
    .details = THREAD_HELP CHOICE_HELP,
    .examples = "where main\n"
                "where Reference Handler\n"
                "where -a\n",
    .max_operands = ANY_NUMBER,
    .operand_kind = OPERAND_THREAD,
    .keywords = "-a",
    .need = NEEDS_INSTANT,
    .run = dump_with_locks,
    .result_size = sizeof(struct thread_report),
    .render = {[FORMAT_TEXT] = render_where_text, [FORMAT_JSON] = render_thread_stacks_json},
};

const struct command THREADS_COMMAND = {
    .name = "threads",
    .offered = AT_PROMPT,
    .summary = "each Java thread's id, name, state and stack bounds",
    .examples = "threads\n",
    .need = NEEDS_INSTANT,
    .run = dump_without_locks,
    .result_size = sizeof(struct thread_report),
    .render = {[FORMAT_TEXT] = render_threads_text, [FORMAT_JSON] = render_java_threads_json},
};

const struct command THREAD_COMMAND = {
    .name = "thread",
    .offered = AT_PROMPT,
    .operands = "-a | THREAD",
    .summary = "one Java thread's JavaThread*, state and stack bounds",
    .details = THREAD_HELP CHOICE_HELP,
    .examples = "thread main\n"
                "thread 4243\n",
    .min_operands = 1,
    .max_operands = ANY_NUMBER,
    .operand_kind = OPERAND_THREAD,
    .keywords = "-a",
    .need = NEEDS_INSTANT,
    .run = dump_without_locks,
    .result_size = sizeof(struct thread_report),
    .render = {[FORMAT_TEXT] = render_thread_text, [FORMAT_JSON] = render_java_threads_json},
};
