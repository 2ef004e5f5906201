/* The commands that count, find and follow objects. */
#include "commands/heap/heap_walk_commands.h"

#include "commands/heap/class_filter.h"
#include "commands/heap/heap_hold.h"
#include "compat/clhsdb/referrers_text.h"
#include "compat/heap_walk_text.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/classes/type_names.h"
#include "render/json/heap_json.h"
#include "session/request.h"

static bool count_objects(struct jvm_graph *graph, const void *unused, void *histogram,
                          struct error *error) {
    (void)unused;
    return histogram_of_heap(&graph->base, histogram, error);
}

static bool run_histogram(struct invocation *call, void *result) {
    uint64_t began_us = monotonic_us();
    bool succeeded = walk_heap(call, count_objects, READS_SHAPES, NULL, result);
    const struct class_filter *filter = call->options;
    struct histogram *histogram = result;
    size_t kept = 0;
    histogram->elapsed_us = monotonic_us() - began_us;
    for (size_t i = 0; i < histogram->rows.count; i++)
        if (class_name_fits(histogram->rows.items[i].name ?: "", filter->pattern))
            histogram->rows.items[kept++] = histogram->rows.items[i];
    histogram->rows.count = kept;
    histogram->top = filter->top;
    return succeeded;
}

static bool conclude_histogram(struct invocation *call, const void *result) {
    const struct histogram *histogram = result;
    bool is_whole = report_coverage(call, result);
    note_rows_beyond(histogram->rows.count, histogram->top);
    console_note("Heap traversal took %.3f seconds.", (double)histogram->elapsed_us / 1e6);
    return is_whole;
}

static void clear_histogram(void *result) {
    free(((struct histogram *)result)->rows.items);
}

const struct command JHISTO_COMMAND = {
    .name = "jhisto",
    .offered = AT_PROMPT,
    .operands = "[PATTERN] [--top N]",
    .summary = "how many objects and bytes each class has",
    .details = PATTERN_HELP HOLD_HELP,
    .examples = "jhisto > classes.txt\njhisto java.util.* --top 10\n",
    .options = CLASS_FILTER_OPTIONS,
    .options_size = sizeof(struct class_filter),
    .max_operands = 1,
    .operand_kind = OPERAND_CLASS,
    .parse = parse_class_filter,
    .need = NEEDS_INSTANT,
    .run = run_histogram,
    .result_size = sizeof(struct histogram),
    .render = {[FORMAT_TEXT] = render_histogram_text, [FORMAT_JSON] = render_histogram_json},
    .conclude = conclude_histogram,
    .clear = clear_histogram,
};

static bool count_finalizers(struct invocation *call, void *result) {
    struct inspection inspection;
    uint64_t finalizer = finalizer_class(&call->shell->debuggee->jvm);
    bool succeeded = shell_begin_inspection(call->shell, &inspection, true) &&
                     histogram_of_finalizers(&inspection, finalizer, result, call->error);
    shell_end_inspection(call->shell, &inspection);
    return succeeded;
}

/* It follows one queue, and walks no heap. */
const struct command FINALIZERINFO_STEP = {
    .need = NEEDS_INSTANT,
    .run = count_finalizers,
    .result_size = sizeof(struct histogram),
    .render = {[FORMAT_TEXT] = render_finalizers_text, [FORMAT_JSON] = render_finalizers_json},
    .clear = clear_histogram,
};

static bool list_loaders(struct jvm_graph *graph, const void *unused, void *stats,
                         struct error *error) {
    (void)unused;
    return read_loader_stats(graph, stats, error);
}

static bool run_clstats(struct invocation *call, void *result) {
    return walk_heap(call, list_loaders, READS_REFERENCES | READS_METHODS, NULL, result);
}

static bool conclude_clstats(struct invocation *call, const void *result) {
    const struct loader_stats *stats = result;
    size_t soft = 0;
    for (size_t i = 0; i < stats->rows.count; i++)
        soft += stats->rows.items[i].strength == STRENGTH_SOFT;
    if (soft)
        console_note("Only soft references keep %zu of the live loaders alive.", soft);
    return report_coverage(call, result);
}

static void clear_clstats(void *result) {
    free(((struct loader_stats *)result)->rows.items);
    free(((struct loader_stats *)result)->sums.items);
}

const struct command CLSTATS_STEP = {
    .need = NEEDS_INSTANT,
    .run = run_clstats,
    .result_size = sizeof(struct loader_stats),
    .render = {[FORMAT_TEXT] = render_loaders_text, [FORMAT_JSON] = render_loaders_json},
    .conclude = conclude_clstats,
    .clear = clear_clstats,
};

static bool run_loader_sums(struct invocation *call, void *result) {
    return run_clstats(call, result) && sum_loader_stats(result, call->error);
}

const struct command LOADER_SUMS_STEP = {
    .need = NEEDS_INSTANT,
    .run = run_loader_sums,
    .result_size = sizeof(struct loader_stats),
    .render = {[FORMAT_TEXT] = render_loader_sums_text, [FORMAT_JSON] = render_loader_sums_json},
    .conclude = conclude_clstats,
    .clear = clear_clstats,
};

static bool parse_scanoops(struct invocation *call) {
    struct object_query *query = call->options;
    if (call->operands.count > 2)
        *(strpbrk(call->operands.items[2], "*?") ? &query->pattern : &query->type) =
            call->operands.items[2];
    return parse_address(call->operands.items[0], &query->range.begin) &&
           parse_address(call->operands.items[1], &query->range.end) &&
           (query->range.begin <= query->range.end ||
            console_error("the end lies before the start"));
}

static bool name_type(struct view *view, struct object_query *query, struct error *error) {
    struct loaded_classes classes;
    if (!loaded_classes_list(view, &classes, error) && !classes.count)
        return false;
    const struct loaded_class *class = loaded_class_named(&classes, query->type, NULL);
    error->code = ERROR_NONE;
    if (!class)
        return unless_clhsdb("No such type.") &&
               error_set(error, ERROR_NOT_FOUND, "no such type: %.200s", query->type);
    query->type = class->name;
    return true;
}

static bool find_objects(struct jvm_graph *graph, const void *typed, void *result,
                         struct error *error) {
    struct object_query query = *(const struct object_query *)typed;
    return (!query.type || name_type(graph->walk.view, &query, error)) &&
           search_objects(graph, &query, &((struct found_objects *)result)->hits, error);
}

static bool run_search(struct invocation *call, void *result) {
    const struct object_query *query = call->options;
    if (query->value)
        return walk_heap(call, find_objects, READS_REFERENCES, query, result);
    unsigned reads = READS_TYPES | (range_size(query->range) <= 16 * MIB ? READS_LITTLE : 0);
    return !range_size(query->range) || walk_heap(call, find_objects, reads, query, result);
}

static void clear_search(void *result) {
    free(((struct found_objects *)result)->hits.items);
}

const struct command SCANOOPS_COMMAND = {
    .name = "scanoops",
    .offered = AT_PROMPT,
    .operands = "START END [CLASS] [--top N]",
    .summary = "the objects that begin between two addresses",
    .details = "With CLASS, only those that are of it, extend it or implement it. With * or ?\nit "
               "is a pattern of their own class's name.\n" HOLD_HELP,
    .examples = "scanoops 0 ffffffffffffffff java.lang.Thread\n"
                "scanoops 0 ffffffffffffffff java.util.*Map --top 10\n",
    .options = (const struct command_option[]){{"top", 0, "N", "only the first N objects",
                                                SETS_COUNT(struct object_query, most, MOST_ROWS)},
                                               {0}},
    .options_size = sizeof(struct object_query),
    .min_operands = 2,
    .max_operands = 3,
    .operand_kind = OPERAND_CLASS,
    .parse = parse_scanoops,
    .need = NEEDS_INSTANT,
    .run = run_search,
    .result_size = sizeof(struct found_objects),
    .render = {[FORMAT_TEXT] = render_objects_text, [FORMAT_JSON] = render_objects_json},
    .conclude = report_coverage,
    .clear = clear_search,
};

bool search_heap(struct invocation *call, uint64_t value, bool wants_every_place) {
    struct command step = SCANOOPS_COMMAND;
    step.render[FORMAT_TEXT] = wants_every_place ? render_places_text : render_holders_text;
    step.render[FORMAT_JSON] = render_holders_json;
    return run_step(
        call, &step,
        &(struct object_query){.value = &value, .wants_every_place = wants_every_place});
}

struct revptrs_options {
    bool path_only;
    uint64_t address;
};

static bool parse_revptrs(struct invocation *call) {
    return parse_address(call->operands.items[0],
                         &((struct revptrs_options *)call->options)->address);
}

static bool list_referrers(struct jvm_graph *graph, const void *given, void *result,
                           struct error *error) {
    const struct revptrs_options *options = given;
    struct referrers *found = result;
    found->path_only = options->path_only;
    return find_referrers(&graph->base, heap_map_address(&graph->walk.map, options->address), found,
                          error);
}

static bool run_revptrs(struct invocation *call, void *result) {
    return walk_heap(call, list_referrers, READS_REFERENCES, call->options, result);
}

static void clear_revptrs(void *result) {
    referrers_clear(result);
}

const struct command REVPTRS_COMMAND = {
    .name = "revptrs",
    .offered = AT_PROMPT,
    .operands = "[-c] ADDRESS",
    .summary = "what refers to an object, and a shortest path from a GC root",
    .details = HOLD_HELP,
    .examples = "revptrs 0x00000000fe0412a8\n",
    .options =
        (const struct command_option[]){
            {NULL, 'c', NULL, "the path alone", SETS_FLAG(struct revptrs_options, path_only)}, {0}},
    .options_size = sizeof(struct revptrs_options),
    .min_operands = 1,
    .max_operands = 1,
    .operand_kind = OPERAND_ADDRESS,
    .walks_heap = true,
    .parse = parse_revptrs,
    .need = NEEDS_INSTANT,
    .run = run_revptrs,
    .result_size = sizeof(struct referrers),
    .render = {[FORMAT_TEXT] = render_referrers_text, [FORMAT_JSON] = render_referrers_json},
    .conclude = report_coverage,
    .clear = clear_revptrs,
};
