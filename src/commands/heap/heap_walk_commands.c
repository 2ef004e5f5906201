#include "commands/heap/heap_walk_commands.h"

#include "commands/framework/arguments.h"
#include "commands/heap/heap_dump.h"
#include "commands/heap/heap_hold.h"
#include "compat/clhsdb/referrers_text.h"
#include "compat/heap_walk_text.h"
#include "hotspot/classes/loaded_classes.h"

static bool count_objects(struct jvm_graph *scan, void *result, struct error *error) {
    struct histogram *histogram = result;
    free(histogram->rows.items);
    *histogram = (struct histogram){0};
    return histogram_of_heap(scan, histogram, error);
}

enum status print_histogram(const struct invocation *call) {
    struct heap_hold hold;
    struct histogram histogram = {0};
    uint64_t began_us = monotonic_us();
    bool succeeded =
        heap_hold_run(&hold, call->shell, (struct heap_job){count_objects, .context = &histogram});
    heap_hold_end(&hold);
    if (succeeded)
        write_histogram(console_out(), &histogram);
    free(histogram.rows.items);
    if (!succeeded)
        return STATUS_FAILED;
    enum status status = report_coverage(&hold.scan.coverage);
    console_note("Heap traversal took %.3f seconds.", (double)(monotonic_us() - began_us) / 1e6);
    return status;
}

static bool list_loaders(struct jvm_graph *scan, void *result, struct error *error) {
    loader_rows *rows = result;
    rows->count = 0;
    return read_loader_stats(scan, rows, error);
}

enum status print_loader_stats(const struct invocation *call) {
    struct heap_hold hold;
    loader_rows rows = {0};
    struct heap_job job = {list_loaders, &rows, READS_REFERENCES | READS_METHODS,
                           .reads_content = true};
    bool succeeded = heap_hold_run(&hold, call->shell, job);
    heap_hold_end(&hold);
    if (succeeded)
        write_loader_stats(console_out(), &rows);
    free(rows.items);
    return succeeded ? report_coverage(&hold.scan.coverage) : STATUS_FAILED;
}

enum status print_finalizer_info(const struct invocation *call) {
    struct histogram histogram = {0};
    struct error error;
    int64_t pending = 0;
    bool succeeded = histogram_of_finalizers(call->inspection, &histogram, &pending, &error) ||
                     console_report(&error);
    shell_end_inspection(call->shell, call->inspection);
    if (succeeded)
        write_finalizer_info(console_out(), &histogram, pending);
    free(histogram.rows.items);
    return status_of(succeeded);
}

static bool name_type(struct view *view, struct object_query *query, struct error *error) {
    struct loaded_classes classes;
    if (!query->type)
        return true;
    if (!loaded_classes_list(view, &classes, error) && !classes.count)
        return false;
    const struct loaded_class *class = loaded_class_named(&classes, query->type, NULL);
    if (!class)
        return error_set(error, ERROR_NOT_FOUND, "no such type: %.200s", query->type);
    query->type = class->name;
    return true;
}

struct search {
    struct object_query query;
    object_hits hits;
};

static bool find_objects(struct jvm_graph *scan, void *context, struct error *error) {
    struct search *search = context;
    struct object_query query = search->query;
    search->hits.count = 0;
    return name_type(scan->walk.view, &query, error) &&
           search_objects(scan, &query, &search->hits, error);
}

static enum status print_objects(const struct invocation *call, struct object_query query,
                                 void (*format)(struct writer *, const object_hits *)) {
    struct heap_hold hold;
    struct search search = {.query = query};
    struct heap_job job = {find_objects, &search, query.value ? READS_REFERENCES : READS_SHAPES,
                           .reads_content = query.value};
    bool succeeded = heap_hold_run(&hold, call->shell, job);
    heap_hold_end(&hold);
    if (succeeded)
        format(console_out(), &search.hits);
    free(search.hits.items);
    return succeeded ? report_coverage(&hold.scan.coverage) : STATUS_FAILED;
}

enum status search_heap(const struct invocation *call, uint64_t value, bool wants_every_place) {
    return print_objects(
        call, (struct object_query){.value = &value, .wants_every_place = wants_every_place},
        wants_every_place ? write_places_of_value : write_holders_of_value);
}

static enum status command_scanoops(const struct invocation *call) {
    if (call->words.count != 3 && call->words.count != 4)
        return command_usage(call);
    struct object_query query = {.type = call->words.items[3]};
    if (!parse_address(call->words.items[1], &query.range.begin) ||
        !parse_address(call->words.items[2], &query.range.end))
        return STATUS_FAILED;
    if (!range_size(query.range))
        return status_of(query.range.begin == query.range.end ||
                         console_error("the end lies before the start"));
    return print_objects(call, query, write_objects);
}

struct referrer_search {
    uint64_t address;
    struct referrers *found;
};

static bool trace_referrers(struct jvm_graph *scan, void *context, struct error *error) {
    const struct referrer_search *search = context;
    referrers_clear(search->found);
    *search->found = (struct referrers){0};
    return find_referrers(scan, search->address, search->found, error);
}

static enum status command_revptrs(const struct invocation *call) {
    bool chases = call->words.count == 3 && is_word(call->words.items[1], "-c");
    uint64_t address;
    if (call->words.count != 2 + chases)
        return command_usage(call);
    if (!parse_address(call->words.items[1 + chases], &address))
        return STATUS_FAILED;
    struct heap_hold hold;
    AUTO_REFERRERS struct referrers found = {0};
    struct referrer_search search = {address, &found};
    struct heap_job job = {trace_referrers, &search, READS_REFERENCES, .reads_content = true};
    bool succeeded = heap_hold_run(&hold, call->shell, job);
    heap_hold_end(&hold);
    if (!succeeded)
        return STATUS_FAILED;
    (chases ? write_referrer_chain : write_referrers)(console_out(), &found);
    return report_coverage(&hold.scan.coverage);
}

static enum status command_dumpheap(const struct invocation *call) {
    struct heap_dump_options options = {0};
    AUTO_WRITER struct writer path = {0};
    for (int i = 1; i < call->words.count; i++) {
        const char *word = call->words.items[i];
        bool is_level = strncasecmp(word, "gz=", 3) == 0;
        if (is_level ? options.gzip_level : options.path != NULL)
            return command_usage(call);
        if (is_level && !parse_gzip_level(word + 3, &options))
            return STATUS_FAILED;
        if (!is_level)
            options.path = expand_home(word, &path);
    }
    struct invocation step = *call;
    step.context = &options;
    return dump_heap(&step);
}

#define HOLD_HELP "A live JVM is stopped for as long as this takes.\n"

const struct command JHISTO_COMMAND = {
    .name = "jhisto",
    .offered = AT_PROMPT,
    .summary = "how many objects and bytes each class has",
    .details = HOLD_HELP,
    .examples = "jhisto > classes.txt\n",
    .need = NEEDS_INSTANT,
    .legacy = print_histogram,
};

const struct command DUMPHEAP_COMMAND = {
    .name = "dumpheap",
    .offered = AT_PROMPT,
    .operands = "[gz=1..9] [FILE]",
    .summary = "write the heap to a new file, in the HPROF format",
    .details = "FILE is heap.bin, or with gz= heap.bin.gz, unless it is given.\n" HOLD_HELP,
    .examples = "dumpheap gz=1 /var/tmp/orders.hprof.gz\n",
    .operand_kind = OPERAND_FILE,
    .need = NEEDS_INSTANT,
    .legacy = command_dumpheap,
};

const struct command SCANOOPS_COMMAND = {
    .name = "scanoops",
    .offered = AT_PROMPT,
    .operands = "START END [CLASS]",
    .summary = "the objects that begin between two addresses",
    .details = "With CLASS, only those that are of it, extend it or implement it.\n" HOLD_HELP,
    .examples = "scanoops 0 ffffffffffffffff java.lang.Thread\n",
    .operand_kind = OPERAND_CLASS,
    .need = NEEDS_INSTANT,
    .legacy = command_scanoops,
};

const struct command REVPTRS_COMMAND = {
    .name = "revptrs",
    .offered = AT_PROMPT,
    .operands = "[-c] ADDRESS",
    .summary = "what refers to an object, and a shortest path from a GC root",
    .details = "-c prints the path alone.\n" HOLD_HELP,
    .examples = "revptrs 0x00000000fe0412a8\n",
    .operand_kind = OPERAND_ADDRESS,
    .keywords = "-c",
    .need = NEEDS_INSTANT,
    .legacy = command_revptrs,
};
