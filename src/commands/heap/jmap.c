#include "commands/framework/command.h"
#include "commands/framework/jhsdb_mode.h"
#include "commands/heap/heap_commands.h"
#include "commands/heap/heap_dump.h"
#include "commands/heap/heap_walk_commands.h"

static enum status mode_jmap(struct words arguments) {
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
        [FINALIZERINFO] = {NEEDS_STILLNESS, print_finalizer_info, NULL},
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

const struct command JMAP_MODE = {
    .name = "jmap",
    .offered = AS_MODE,
    .operands = "TARGET [OPTION]...",
    .summary = "print the memory map, or report on the heap, as jhsdb does",
    .details = "  --heap              the collector, its settings and the use of each space\n"
               "  --histo             how many objects and bytes each class has\n"
               "  --clstats           the classes of each loader, and whether it is alive\n"
               "  --finalizerinfo     the objects that wait to be finalised\n"
               "  --binaryheap        write the heap to a new file, in the HPROF format\n"
               "  --dumpfile FILE     that file; heap.bin by default\n"
               "  --gz LEVEL          compress it, at a level from 1 to 9\n"
               "\n"
               "A live JVM is stopped for as long as its heap is walked.\n" JVM_OPTIONS_HELP,
    .mode_examples = "jhsdb-c jmap --core core.4242 --histo\n"
                     "jhsdb-c jmap 4242 --binaryheap --dumpfile orders.hprof\n",
    .legacy_mode = mode_jmap,
};
