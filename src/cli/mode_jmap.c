#include "cli/heap_commands.h"
#include "cli/jhsdb_mode.h"
#include "cli/modes.h"

enum status mode_jmap(struct words arguments) {
    enum { HEAP, FIRST_UNSUPPORTED };
    struct mode_option options[] = {
        [HEAP] = {.name = "heap"},   {.name = "histo"},         {.name = "binaryheap"},
        {.name = "clstats"},         {.name = "finalizerinfo"}, {"dumpfile", .takes_value = true},
        {"gz", .takes_value = true},
    };
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, options, COUNT_OF(options), &target))
        return STATUS_USAGE;
    for (size_t i = FIRST_UNSUPPORTED; i < COUNT_OF(options); i++)
        if (options[i].given)
            return status_of(console_error("jmap --%s is not supported yet", options[i].name));
    struct mode_step step = {.need = NEEDS_READING,
                             .run = options[HEAP].given ? print_heap_report : command_pmap};
    return jhsdb_mode_run(&target, &step, 1);
}
