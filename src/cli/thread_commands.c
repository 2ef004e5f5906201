/* The commands that show threads and their stacks. */
#include "cli/commands.h"
#include "cli/stack_report.h"
#include "output/clhsdb_stacks.h"

enum status command_stack(const struct invocation *call) {
    static const struct option LONG_OPTIONS[] = {STACK_OPTIONS, {0}};
    static const struct option_syntax SYNTAX = {STACK_SHORT_OPTIONS, LONG_OPTIONS,
                                                stack_options_take};
    struct session *session = call->session;
    AUTO_STACK_OPTIONS struct stack_options options = {.verbose = session->verbose};
    struct words operands = call->words;
    if (!parse_options(&operands, &SYNTAX, &options) || !stack_options_check(&options))
        return STATUS_FAILED;
    if (operands.count)
        return status_of(console_error("stack takes only options here; try stack --thread '%s'",
                                       operands.items[0]));
    /* Dumps of a held JVM would all be the same, and it would be held while we sleep. */
    if (options.count > 1)
        session_release(session);
    return report_open_stacks(&options, session->debuggee);
}

static const struct dump *dump_all(const struct invocation *call) {
    struct thread_filter everything = {0};
    return dump_filtered(call->session->debuggee, (struct dump_request){0}, WITH_DIAGNOSIS,
                         &everything);
}

static enum status show_all_stacks(const struct invocation *call,
                                   void (*format)(struct writer *, const struct dump *, bool)) {
    bool verbose = call->words.count == 2 && is_word(call->words.items[1], "-v");
    if (call->words.count > 1 && !verbose)
        return command_usage(call);
    const struct dump *dump = dump_all(call);
    if (dump)
        format(console_out(), dump, verbose || call->session->verbose);
    return status_of(dump != NULL);
}

enum status command_pstack(const struct invocation *call) {
    return show_all_stacks(call, write_pstack);
}

enum status command_jstack(const struct invocation *call) {
    return show_all_stacks(call, write_jstack);
}

/* Of the thread that the operands name; with -a or without operands, of all. */
static enum status show_java_threads(const struct invocation *call,
                                     void (*format)(struct writer *, const struct dump *)) {
    AUTO_WRITER struct writer storage = {0};
    AUTO_THREAD_FILTER struct thread_filter filter = {0};
    const char *name = join_words(call->words, 1, &storage);
    if (call->words.count > 1 && !is_word(name, "-a") && !thread_filter_add(&filter, name))
        return STATUS_FAILED;
    const struct dump *dump =
        dump_filtered(call->session->debuggee, (struct dump_request){0}, STACKS_ALONE, &filter);
    if (!dump || !thread_filter_all_matched(&filter))
        return STATUS_FAILED;
    if (filter.selectors.count && !dump->threads[0].java) /* Java threads come first */
        return status_of(console_error("'%s' is not a Java thread; try stack --thread %d", name,
                                       dump->threads[0].nid));
    format(console_out(), dump);
    return STATUS_OK;
}

enum status command_where(const struct invocation *call) {
    return show_java_threads(call, write_where);
}

enum status command_threads(const struct invocation *call) {
    return show_java_threads(call, write_thread_list);
}

enum status command_thread(const struct invocation *call) {
    if (call->words.count == 1)
        return command_usage(call);
    return show_java_threads(call, write_thread_details);
}
