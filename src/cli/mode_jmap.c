#include "cli/heap_commands.h"
#include "cli/heap_dump.h"
#include "cli/heap_walk_commands.h"
#include "cli/jhsdb_mode.h"
#include "cli/modes.h"

enum status mode_jmap(struct words arguments) {
    enum { HEAP, HISTO, CLSTATS, FINALIZERINFO, BINARYHEAP, REPORTS, DUMPFILE = REPORTS, GZ };
    struct mode_option options[] = {
        [HEAP] = {.name = "heap"},
        [HISTO] = {.name = "histo"},
        [CLSTATS] = {.name = "clstats"},
        [FINALIZERINFO] = {.name = "finalizerinfo"},
        [BINARYHEAP] = {.name = "binaryheap"},
        [DUMPFILE] = {"dumpfile", .takes_value = true},
        [GZ] = {"gz", .takes_value = true},
    };
    struct debuggee_options target;
    if (!jhsdb_mode_parse(arguments, options, COUNT_OF(options), &target))
        return STATUS_USAGE;
    struct heap_dump_options dump = {.path = options[DUMPFILE].given};
    if ((dump.path || options[GZ].given) && !options[BINARYHEAP].given) {
        console_error("--dumpfile and --gz go with --binaryheap");
        return STATUS_USAGE;
    }
    if (options[GZ].given && !parse_gzip_level(options[GZ].given, &dump))
        return STATUS_USAGE;
    struct mode_step steps[REPORTS] = {
        [HEAP] = {NEEDS_READING, print_heap_report, NULL},
        [HISTO] = {NEEDS_INSTANT, print_histogram, NULL},
        [CLSTATS] = {NEEDS_INSTANT, print_loader_stats, NULL},
        [FINALIZERINFO] = {NEEDS_INSTANT, print_finalizer_info, NULL},
        [BINARYHEAP] = {NEEDS_INSTANT, dump_heap, &dump},
    };
    size_t count = 0;
    for (size_t i = 0; i < REPORTS; i++)
        if (options[i].given)
            steps[count++] = steps[i];
    if (!count)
        steps[count++] = (struct mode_step){NEEDS_READING, command_pmap, NULL};
    return jhsdb_mode_run(&target, steps, count);
}
