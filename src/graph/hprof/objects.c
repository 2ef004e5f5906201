/* The objects of a dump, and the values in them. An object's `bytes` are its entry. */
#include "base/text.h"
#include "graph/hprof/parts.h"

#define BATCH 512
#define LONGEST_TEXT (64 * KIB)

__attribute__((always_inline)) static inline struct graph_object
object_of_rank(const struct hprof_graph *graph, uint64_t address, uint32_t rank) {
    const uint8_t *at = entry_of_rank(graph, rank);
    struct hprof_entry entry = entry_at(graph, at);
    const struct dump_class *class =
        entry.tag == HPROF_PRIMITIVE_ARRAY ? graph->array_classes[entry.values[-1]]
        : entry.tag == HPROF_CLASS
            ? graph->class_class
            : address_map_get(&graph->classes_by_id, entry.class) ?: graph->unknown_class;
    uint64_t size = class->instance_size;
    if (entry.type)
        size = array_size(&graph->layout, entry.type, entry.count);
    else if (entry.tag == HPROF_CLASS || class == graph->chunk_class)
        size = align_up(size + variable_size(graph, at), graph->layout.alignment);
    else if (!class->entry)
        size = align_up(size + entry.count, graph->layout.alignment);
    return (struct graph_object){address, size, &class->base, at};
}

bool read_dump_object(struct object_graph *base, uint64_t address, struct graph_object *object) {
    const struct hprof_graph *graph = hprof_graph_of(base);
    uint32_t rank = rank_of_address(&graph->index, address);
    if (rank != NO_RANK)
        *object = object_of_rank(graph, address, rank);
    return rank != NO_RANK;
}

struct visit {
    struct range only;
    object_visitor *visit;
    void *context;
};

static bool visit_block(struct hprof_job *job, unsigned worker, size_t task, struct error *error) {
    enum { AHEAD = 16 };
    const struct visit *visit = job->context;
    const struct hprof_graph *graph = job->graph;
    const struct index_block *block = graph->index.blocks.items[task];
    struct graph_object objects[BATCH];
    size_t count = 0;
    for (size_t i = 0; i < GROUPS_PER_BLOCK; i++) {
        uint32_t rank = block->groups[i].rank;
        for (uint32_t bits = block->groups[i].bits; bits; bits &= bits - 1, rank++) {
            uint64_t address =
                block->begin + (i << INDEX_GROUP_SHIFT) + (uint64_t)__builtin_ctz(bits) * WORD;
            if (rank + AHEAD < graph->index.count)
                __builtin_prefetch(entry_of_rank(graph, rank + AHEAD));
            if (range_contains(visit->only, address))
                objects[count++] = object_of_rank(graph, address, rank);
        }
        if (count > BATCH - 32 || (count && i == GROUPS_PER_BLOCK - 1)) {
            if (!visit->visit(visit->context, worker, objects, count, error))
                return false;
            count = 0;
        }
    }
    return job_goes_on(job, 1, error);
}

bool visit_dump_objects(struct object_graph *base, struct range only, object_visitor *visitor,
                        void *context, struct error *error) {
    struct hprof_graph *graph = hprof_graph_of(base);
    struct visit visit = {range_size(only) ? only : (struct range){0, UINT64_MAX}, visitor,
                          context};
    size_t count = graph->index.blocks.count;
    return run_job(&(struct hprof_job){graph, "Reading the heap", count, count, visit_block,
                                       .context = &visit},
                   error);
}

uint64_t dump_field_value(const struct hprof_graph *graph, const uint8_t *at,
                          struct graph_field field) {
    struct hprof_entry entry = entry_at(graph, at);
    if (entry.tag != HPROF_INSTANCE || !field.type)
        return 0;
    struct cursor values = cursor_over(entry.values, entry.count);
    cursor_take(&values, field.offset);
    uint64_t bits = hprof_number(&values, hprof_value_size(field.type, graph->reader.id_size));
    return field.type == 'L' ? address_of_id(graph, bits) : bits;
}

/* The file has a char[] big-endian, and UTF-16 in a byte[] as the JVM's processor had it. */
static bool has_big_endian_strings(const struct hprof_graph *graph) {
    const struct dump_class *class = graph->utf16_class;
    for (uint32_t i = 0; i < class->record.static_count; i++)
        if (strcmp(class->statics[i].name, "HI_BYTE_SHIFT") == 0)
            return class->statics[i].value != 0;
    return false;
}

const char *text_at(struct hprof_graph *graph, uint64_t address, uint64_t most_bytes,
                    bool *is_cut) {
    struct graph_object object;
    if (!read_dump_object(&graph->base, address, &object))
        return NULL;
    const struct dump_class *class = dump_class_of(&object);
    struct graph_field value = find_dump_field(class, "java/lang/String", "value");
    bool is_string = value.type;
    bool is_utf16 =
        dump_field_value(graph, object.bytes, find_dump_field(class, "java/lang/String", "coder"));
    if (is_string)
        read_dump_object(&graph->base, dump_field_value(graph, object.bytes, value), &object);
    struct hprof_entry entry = entry_at(graph, object.bytes);
    if (entry.type != 'C' && !(is_string && entry.type == 'B'))
        return NULL;
    size_t size = MIN((size_t)(entry.end - entry.values), most_bytes);
    *is_cut = entry.values + size < entry.end;
    if (entry.type == 'B' && !is_utf16)
        return text_from_latin1(&graph->arena, entry.values, size);
    if (entry.type == 'B' && !has_big_endian_strings(graph))
        return text_from_utf16(&graph->arena, entry.values, size);
    AUTO_FREE uint8_t *swapped = malloc(size + 1);
    if (swapped)
        swab(entry.values, swapped, (ssize_t)size);
    return swapped ? text_from_utf16(&graph->arena, swapped, size) : NULL;
}

struct java_value describe_dump_object(struct object_graph *base, uint64_t address) {
    struct hprof_graph *graph = hprof_graph_of(base);
    struct java_value value = {.type = 'L', .bits = address};
    struct graph_object object;
    if (!read_dump_object(base, address, &object))
        return value;
    struct hprof_entry entry = entry_at(graph, object.bytes);
    value.class_name = object.class->name;
    if (entry.type)
        value.length = entry.count;
    else if (entry.tag == HPROF_CLASS)
        value.text = dotted_name(graph, address_map_get(&graph->classes_by_id, entry.id));
    else
        value.text = text_at(graph, address, LONGEST_TEXT, &value.is_cut);
    return value;
}
