/* The commands that show threads and their stacks. */
#include "commands/threads/thread_commands.h"

#include "commands/framework/usage.h"
#include "commands/heap/heap_hold.h"
#include "commands/io/pager.h"
#include "commands/threads/stack_report.h"
#include "compat/clhsdb/clhsdb_stacks.h"

#define LOCKS_HELP "-l adds the java.util.concurrent locks that each thread owns, by a heap walk.\n"
#define CHOICE_HELP "It becomes the current thread, for frame and locals.\n"

static enum status command_stack(const struct invocation *call) {
    static const struct option LONG_OPTIONS[] = {STACK_OPTIONS, {0}};
    static const struct option_syntax SYNTAX = {STACK_SHORT_OPTIONS, LONG_OPTIONS,
                                                stack_options_take};
    struct shell *shell = call->shell;
    AUTO_STACK_OPTIONS struct stack_options options = {.verbose = shell->verbose};
    struct words operands = call->words;
    if (!parse_options(&operands, &SYNTAX, &options) || !stack_options_check(&options))
        return STATUS_FAILED;
    if (operands.count)
        return status_of(console_error("stack takes only options here; try stack --thread '%s'",
                                       operands.items[0]));
    /* Dumps of a held JVM would all be the same, and it would be held while we sleep. */
    if (options.count > 1) {
        shell_release(shell);
        pager_end(); /* which would upset the interval */
    }
    options.index = shell->virtual_index;
    return report_open_stacks(&options, shell->debuggee);
}

static bool find_locks(struct jvm_graph *scan, void *result, struct error *error) {
    struct synchronizers *locks = result;
    synchronizers_clear(locks);
    *locks = (struct synchronizers){0};
    return find_synchronizers(scan, locks, error);
}

/* Stacks matter most, so they are printed even if the heap cannot be walked. */
enum status print_jstack(const struct invocation *call) {
    const struct jstack_options *options = call->context;
    AUTO_SYNCHRONIZERS struct synchronizers locks = {0};
    struct heap_hold hold;
    struct heap_job job = {find_locks, &locks, .reads_content = true};
    bool has_locks = options->locks && heap_hold_run(&hold, call->shell, job);
    struct thread_filter everything = {0};
    const struct dump *dump =
        dump_filtered(call->shell->debuggee, (struct dump_request){0}, WITH_DIAGNOSIS, &everything,
                      call->shell->virtual_index);
    if (options->locks)
        heap_hold_end(&hold);
    if (!dump)
        return STATUS_FAILED;
    (options->mixed ? write_pstack : write_jstack)(console_out(), dump, options->verbose,
                                                   has_locks ? &locks : NULL);
    return has_locks ? report_coverage(&hold.scan.coverage) : status_of(!options->locks);
}

/* A wrong answer costs only time, so the options are not parsed. */
bool searches_virtual_threads(const struct command *command, const char *line) {
    if (is_word(command->name, "stack"))
        return !strstr(line, "--thread") && !strstr(line, "--virtual") && !strstr(line, "folded");
    return is_word(command->name, "jstack") || is_word(command->name, "pstack");
}

static enum status show_all_stacks(struct invocation call, bool mixed) {
    struct jstack_options options = {.mixed = mixed, .verbose = call.shell->verbose};
    for (int i = 1; i < call.words.count; i++) {
        if (is_word(call.words.items[i], "-v"))
            options.verbose = true;
        else if (is_word(call.words.items[i], "-l"))
            options.locks = true;
        else
            return command_usage(&call);
    }
    call.context = &options;
    return print_jstack(&call);
}

static enum status command_pstack(const struct invocation *call) {
    return show_all_stacks(*call, true);
}

static enum status command_jstack(const struct invocation *call) {
    return show_all_stacks(*call, false);
}

static void choose_thread(struct shell *shell, const struct thread_stack *thread,
                          const struct thread_filter *filter) {
    bool is_virtual = thread_filter_wants_mounted(filter, thread);
    int64_t java_id = (is_virtual ? thread->java->mounted : thread->java)->java_id;
    shell_choose_thread(shell, (struct chosen_thread){thread->nid, java_id, is_virtual});
}

/* Of the thread that the operands name, which becomes the current one; with -a or without operands,
 * of all. */
static enum status show_java_threads(const struct invocation *call, struct dump_request request,
                                     void (*format)(struct writer *, const struct dump *)) {
    AUTO_WRITER struct writer storage = {0};
    AUTO_THREAD_FILTER struct thread_filter filter = {0};
    const char *name = join_words(call->words, 1, &storage);
    if (call->words.count > 1 && !is_word(name, "-a") && !thread_filter_add(&filter, name))
        return STATUS_FAILED;
    const struct dump *dump =
        dump_filtered(call->shell->debuggee, request, STACKS_ALONE, &filter, NULL);
    if (!dump || !thread_filter_all_matched(&filter))
        return STATUS_FAILED;
    if (filter.selectors.count && !dump->threads[0].java) /* Java threads come first */
        return status_of(console_error("'%s' is not a Java thread; try stack --thread %d", name,
                                       dump->threads[0].nid));
    if (filter.selectors.count)
        choose_thread(call->shell, dump->threads, &filter);
    format(console_out(), dump);
    return STATUS_OK;
}

static enum status command_where(const struct invocation *call) {
    return show_java_threads(call, (struct dump_request){.locks = true}, write_where);
}

static enum status command_threads(const struct invocation *call) {
    return show_java_threads(call, (struct dump_request){0}, write_thread_list);
}

static enum status command_thread(const struct invocation *call) {
    if (call->words.count == 1)
        return command_usage(call);
    return show_java_threads(call, (struct dump_request){0}, write_thread_details);
}

const struct command STACK_COMMAND = {
    .name = "stack",
    .offered = AT_PROMPT,
    .operands = "[OPTION]...",
    .summary = "mixed Java and native stacks",
    .details =
        STACK_OPTIONS_HELP "The JVM runs between the dumps of --count, even if it is paused.\n",
    .examples = "stack --group\n"
                "stack --thread main --thread \"Reference Handler\" -v\n",
    .need = NEEDS_INSTANT,
    .legacy = command_stack,
};

const struct command PSTACK_COMMAND = {
    .name = "pstack",
    .offered = AT_PROMPT,
    .operands = "[-v] [-l]",
    .summary = "mixed stacks, in jhsdb's format",
    .details = "-v adds each Java frame's Method*.\n" LOCKS_HELP,
    .examples = "pstack -v\n",
    .keywords = "-l -v",
    .need = NEEDS_INSTANT,
    .legacy = command_pstack,
};

const struct command JSTACK_COMMAND = {
    .name = "jstack",
    .offered = AT_PROMPT,
    .operands = "[-v] [-l]",
    .summary = "Java stacks, in jhsdb's format",
    .details = "-v adds each frame's pc and Method*, which findpc accepts.\n" LOCKS_HELP,
    .examples = "jstack -v\n",
    .keywords = "-l -v",
    .need = NEEDS_INSTANT,
    .legacy = command_jstack,
};

const struct command WHERE_COMMAND = {
    .name = "where",
    .offered = AT_PROMPT,
    .operands = "[-a | THREAD]",
    .summary = "the Java stack of one thread, or of all",
    .details = THREAD_HELP CHOICE_HELP,
    .examples = "where main\n"
                "where Reference Handler\n"
                "where -a\n",
    .operand_kind = OPERAND_THREAD,
    .keywords = "-a",
    .need = NEEDS_INSTANT,
    .legacy = command_where,
};

const struct command THREADS_COMMAND = {
    .name = "threads",
    .offered = AT_PROMPT,
    .summary = "each Java thread's id, name, state and stack bounds",
    .examples = "threads\n",
    .need = NEEDS_INSTANT,
    .legacy = command_threads,
};

const struct command THREAD_COMMAND = {
    .name = "thread",
    .offered = AT_PROMPT,
    .operands = "-a | THREAD",
    .summary = "one Java thread's JavaThread*, state and stack bounds",
    .details = THREAD_HELP CHOICE_HELP,
    .examples = "thread main\n"
                "thread 4243\n",
    .operand_kind = OPERAND_THREAD,
    .keywords = "-a",
    .need = NEEDS_INSTANT,
    .legacy = command_thread,
};
