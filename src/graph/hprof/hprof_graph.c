#include "base/log.h"
#include "base/quantity.h"
#include "graph/hprof/parts.h"

static void visit_roots(struct object_graph *base, enum strength weakest, root_visitor *visit,
                        void *context) {
    const struct hprof_graph *graph = hprof_graph_of(base);
    (void)weakest; /* a dump has only strong ones */
    for (size_t i = 0; i < graph->roots.count && visit(context, &graph->roots.items[i]); i++)
        continue;
}

static bool may_hold(struct object_graph *graph, uint64_t address) {
    return rank_of_address(&hprof_graph_of(graph)->index, address) != NO_RANK;
}

static uint64_t class_object(struct object_graph *graph, const struct graph_class *class) {
    return address_of_id(hprof_graph_of(graph), class->id);
}

static uint64_t loader_of(struct object_graph *base, uint64_t class_object) {
    const struct hprof_graph *graph = hprof_graph_of(base);
    const struct dump_class *class =
        address_map_get(&graph->classes_by_id, id_of_address(graph, class_object));
    return class ? address_of_id(graph, class->record.loader) : 0;
}

/* Those that the file does not name have no id. */
static const struct dump_class *own_class(struct object_graph *graph,
                                          const struct graph_class *class) {
    return address_map_get(&hprof_graph_of(graph)->classes_by_id, class->id);
}

static struct graph_field find_field(struct object_graph *graph, const struct graph_class *class,
                                     const char *declarer, const char *name) {
    return find_dump_field(own_class(graph, class), declarer, name);
}

static uint64_t read_field(struct object_graph *base, const struct graph_object *object,
                           struct graph_field field) {
    return dump_field_value(hprof_graph_of(base), object->bytes, field);
}

static struct graph_array measure_array(struct object_graph *base,
                                        const struct graph_object *array) {
    const struct hprof_graph *graph = hprof_graph_of(base);
    struct hprof_entry entry = entry_at(graph, array->bytes);
    return (struct graph_array){entry.type ? entry.count : 0,
                                hprof_value_size(entry.type, graph->layout.reference)};
}

static const uint8_t *array_bytes(struct object_graph *graph, unsigned worker,
                                  const struct graph_object *array, struct range bytes) {
    struct hprof_entry entry = entry_at(hprof_graph_of(graph), array->bytes);
    (void)worker;
    return MAX(bytes.begin, bytes.end) <= (uint64_t)(entry.end - entry.values)
               ? entry.values + bytes.begin
               : NULL;
}

static bool extends(struct object_graph *graph, const struct graph_class *class, const char *name) {
    return strcmp(class->name, name) == 0 || dump_class_extends(own_class(graph, class), name);
}

static uint64_t shown_address(struct object_graph *graph, uint64_t address) {
    return id_of_address(hprof_graph_of(graph), address);
}

static const struct graph_operations OPERATIONS = {
    .visit_roots = visit_roots,
    .visit_objects = visit_dump_objects,
    .may_hold = may_hold,
    .read_object = read_dump_object,
    .visit_edges = visit_dump_edges,
    .describe_object = describe_dump_object,
    .describe_edge = describe_dump_edge,
    .shown_address = shown_address,
    .class_object = class_object,
    .loader_of = loader_of,
    .extends = extends,
    .find_field = find_field,
    .read_field = read_field,
    .measure_array = measure_array,
    .array_bytes = array_bytes,
    .report_progress = report_hprof_progress,
};

static bool judge_file(struct hprof_graph *graph, struct error *error) {
    const struct hprof_reader *reader = &graph->reader;
    const struct hprof_request *request = &graph->request;
    struct heap_coverage *coverage = &graph->base.coverage;
    if (!graph->index.count)
        return error_set(error, ERROR_BAD_DATA, "%s has no objects: %s", request->name,
                         reader->is_truncated || reader->skipped
                             ? "it is truncated or damaged before the first, or is no heap dump"
                             : "its heap dump is empty");
    graph->is_damaged = reader->is_truncated || reader->skipped;
    coverage->skipped = reader->skipped;
    coverage->skip_reason = reader->is_truncated ? "the file is truncated" : "the file is damaged";
    coverage->missing_roots = reader->is_truncated ? "the end of the file" : NULL;
    if (graph->is_damaged)
        warnings_add(request->warnings,
                     "%s is %s; %s objects can be read, and those to which nothing refers are "
                     "taken to be held by the lost part",
                     request->name, reader->is_truncated ? "truncated" : "damaged",
                     spell_count(graph->index.count).text);
    if (reader->has_more_dumps)
        warnings_add(request->warnings, "%s has several heap dumps, and only the first is read",
                     request->name);
    log_debug("hprof: %" PRIu64 " objects in %zu segments%s", graph->index.count,
              reader->segments.count, graph->ids ? ", whose ids are no addresses" : "");
    return true;
}

struct object_graph *hprof_graph_open(const struct hprof_request *request, struct error *error) {
    struct hprof_graph *graph = calloc(1, sizeof *graph);
    if (!graph) {
        error_no_memory(error);
        return NULL;
    }
    graph->base = (struct object_graph){&OPERATIONS, .coverage.total = request->size};
    graph->request = *request;
    graph->space.allowance = request->allowance;
    if (hprof_open(&graph->reader, request->bytes, request->size, request->name, error) &&
        index_entries(graph, error) && judge_file(graph, error) && read_classes(graph, error) &&
        infer_sizes(graph, error) && read_roots(graph, error))
        return &graph->base;
    hprof_graph_close(&graph->base);
    return NULL;
}

void hprof_graph_close(struct object_graph *base) {
    struct hprof_graph *graph = hprof_graph_of(base);
    if (!graph)
        return;
    hprof_close(&graph->reader);
    address_index_clear(&graph->index);
    address_map_clear(&graph->classes_by_id);
    address_map_clear(&graph->classes_by_serial);
    address_map_clear(&graph->classes_by_loader);
    address_map_clear(&graph->texts);
    work_space_clear(&graph->space);
    arena_clear(&graph->arena);
    free(graph->classes_and_roots.items);
    free(graph->classes.items);
    free(graph->lineage.items);
    free(graph->roots.items);
    free(graph);
}

struct object_layout hprof_graph_layout(struct object_graph *graph) {
    return hprof_graph_of(graph)->layout;
}
