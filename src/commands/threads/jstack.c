#include "commands/framework/command.h"
#include "commands/framework/jhsdb_mode.h"
#include "commands/threads/thread_commands.h"

static enum status mode_jstack(struct words arguments) {
    enum { MIXED, LOCKS };
    struct mode_option options[] = {[MIXED] = {.name = "mixed"}, [LOCKS] = {.name = "locks"}};
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, options, COUNT_OF(options), &target))
        return STATUS_USAGE;
    struct jstack_options chosen = {.mixed = options[MIXED].given, .locks = options[LOCKS].given};
    return jhsdb_mode_run(&target, &(struct mode_step){NEEDS_INSTANT, print_jstack, &chosen}, 1);
}

const struct command JSTACK_MODE = {
    .name = "jstack",
    .offered = AS_MODE,
    .operands = "TARGET [--mixed] [--locks]",
    .summary = "print stacks and deadlocks, as jhsdb does",
    .details = "  --mixed             also native frames, and the threads that run no Java code\n"
               "  --locks             also the java.util.concurrent locks that each thread owns\n"
               "\n" JVM_OPTIONS_HELP,
    .mode_examples = "jhsdb-c jstack --pid 4242 --mixed\n",
    .legacy_mode = mode_jstack,
};
