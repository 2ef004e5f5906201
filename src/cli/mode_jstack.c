#include "cli/jhsdb_mode.h"
#include "cli/modes.h"
#include "cli/thread_commands.h"

enum status mode_jstack(struct words arguments) {
    enum { MIXED, LOCKS };
    struct mode_option options[] = {[MIXED] = {.name = "mixed"}, [LOCKS] = {.name = "locks"}};
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, options, COUNT_OF(options), &target))
        return STATUS_USAGE;
    struct jstack_options chosen = {.mixed = options[MIXED].given, .locks = options[LOCKS].given};
    return jhsdb_mode_run(&target, &(struct mode_step){NEEDS_INSTANT, print_jstack, &chosen}, 1);
}
