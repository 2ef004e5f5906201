#include "cli/jhsdb_mode.h"
#include "cli/modes.h"

enum status mode_jmap(struct words arguments) {
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, NULL, 0, &target))
        return STATUS_USAGE;
    return jhsdb_mode_run(&target, NULL, 0);
}
