#include "commands/all.h"
#include "commands/heap/class_filter.h"
#include "commands/heap/heap_hold.h"
#include "commands/heap/heap_walk_commands.h"

enum report { HEAP, HISTO, CLSTATS, FINALIZERINFO, BINARYHEAP, REPORT_COUNT };

/* In the order in which they run. */
static const struct {
    const struct command *step;
    unsigned reads; /* of classes; 0 unless it walks the heap */
} REPORTS[REPORT_COUNT] = {
    [HEAP] = {&HEAP_REPORT_STEP, 0},
    [HISTO] = {&JHISTO_COMMAND, READS_SHAPES},
    [CLSTATS] = {&CLSTATS_STEP, READS_REFERENCES | READS_METHODS},
    [FINALIZERINFO] = {&FINALIZERINFO_STEP, 0},
    [BINARYHEAP] = {&DUMPHEAP_COMMAND, READS_FIELDS},
};

struct jmap_options {
    bool wants[REPORT_COUNT];
    bool sums_loaders;
    struct class_filter filter;
    struct heap_dump_options dump;
};

static const struct command_option OPTIONS[] = {
    {"heap", 0, NULL, "the collector, its settings and the use of each space",
     SETS_FLAG(struct jmap_options, wants[HEAP])},
    {"histo", 0, NULL, "how many objects and bytes each class has",
     SETS_FLAG(struct jmap_options, wants[HISTO])},
    {"match", 0, "PATTERN", "only the classes with that in their name, or that fit its * and ?",
     SETS_TEXT(struct jmap_options, filter.pattern)},
    {"top", 0, "N", "only the first N of its rows",
     SETS_COUNT(struct jmap_options, filter.top, MOST_ROWS)},
    {"clstats", 0, NULL, "the classes of each loader, and whether it is alive",
     SETS_FLAG(struct jmap_options, wants[CLSTATS])},
    {"by-class", 0, NULL, "sum those by the class of the loader",
     SETS_FLAG(struct jmap_options, sums_loaders)},
    {"finalizerinfo", 0, NULL, "the objects that wait to be finalised",
     SETS_FLAG(struct jmap_options, wants[FINALIZERINFO])},
    {"binaryheap", 0, NULL, "write the heap to a new file, in the HPROF format",
     SETS_FLAG(struct jmap_options, wants[BINARYHEAP])},
    {"dumpfile", 0, "FILE", "that file; heap.bin by default",
     SETS_TEXT(struct jmap_options, dump.path), .kind = OPERAND_FILE},
    {"gz", 0, "LEVEL", "compress it, at a level from 1 to 9",
     SETS_COUNT(struct jmap_options, dump.gzip_level, HIGHEST_GZIP_LEVEL), .noun = GZIP_LEVEL_NOUN,
     .fails_like_jhsdb = true},
    {0},
};

static bool check_options(struct invocation *call) {
    const struct jmap_options *options = call->options;
    if (!options->wants[HISTO] && (options->filter.pattern || options->filter.top))
        return console_error("--match and --top go with --histo");
    if (!options->wants[CLSTATS] && options->sums_loaders)
        return console_error("--by-class goes with --clstats");
    return options->wants[BINARYHEAP] || !(options->dump.path || options->dump.gzip_level) ||
           console_error("--dumpfile and --gz go with --binaryheap");
}

/* Several reports share one hold, so that they agree. */
static bool run_reports(struct invocation *call, void *result) {
    (void)result;
    struct jmap_options *options = call->options;
    unsigned count = 0, reads = 0;
    for (size_t i = 0; i < REPORT_COUNT; i++) {
        count += options->wants[i];
        reads |= options->wants[i] ? REPORTS[i].reads : 0;
    }
    if (!count)
        return run_step(call, &PMAP_COMMAND, NULL);
    struct heap_hold hold = {0};
    bool is_ready = count == 1 || shell_is_core(call->shell) ||
                    (reads ? heap_hold_share(&hold, call->shell, reads, (struct held_step){0})
                           : shell_pause(call->shell));
    /* The others may work even on a heap that cannot be walked. */
    for (size_t i = 0; i < REPORT_COUNT && !console_closed(); i++)
        if (options->wants[i] && (is_ready || !REPORTS[i].reads))
            run_step(call,
                     i == CLSTATS && options->sums_loaders ? &LOADER_SUMS_STEP : REPORTS[i].step,
                     i == HISTO ? (void *)&options->filter : &options->dump);
    shell_release(call->shell);
    heap_hold_clear(&hold);
    return is_ready;
}

const struct command JMAP_MODE = {
    .name = "jmap",
    .offered = AS_MODE,
    .target = ONE_TARGET,
    .is_jhsdb_mode = true,
    .operands = "[OPTION]...",
    .summary = "print the memory map, or report on the heap, as jhsdb does",
    .details = "A live JVM is stopped while its heap is copied, and only once for all the "
               "reports.\n",
    .mode_examples = "jhsdb-c jmap --core core.4242 --histo\n"
                     "jhsdb-c jmap 4242 --binaryheap --dumpfile orders.hprof\n",
    .options = OPTIONS,
    .options_size = sizeof(struct jmap_options),
    .parse = check_options,
    .need = NEEDS_INSTANT,
    .run = run_reports,
    .more_formats = TEXT_AND_JSON,
};
