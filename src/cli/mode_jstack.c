#include "cli/jhsdb_mode.h"
#include "cli/modes.h"
#include "cli/thread_commands.h"

static enum status mode_jstack(struct words arguments) {
    enum { MIXED, LOCKS };
    struct mode_option options[] = {[MIXED] = {.name = "mixed"}, [LOCKS] = {.name = "locks"}};
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, options, COUNT_OF(options), &target))
        return STATUS_USAGE;
    struct jstack_options chosen = {.mixed = options[MIXED].given, .locks = options[LOCKS].given};
    return jhsdb_mode_run(&target, &(struct mode_step){NEEDS_INSTANT, print_jstack, &chosen}, 1);
}

const struct mode JSTACK_MODE = {
    "jstack", "TARGET [--mixed] [--locks]", "Print stacks and deadlocks, as jhsdb does",
    "  --mixed             also native frames, and the threads that run no Java code\n"
    "  --locks             also the java.util.concurrent locks that each thread owns\n"
    "\n" JVM_OPTIONS_HELP "\nExample:\n  jhsdb-c jstack --pid 4242 --mixed\n",
    mode_jstack};
