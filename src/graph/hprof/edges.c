/*
 * The references in a dump. An edge's offset is that among an instance's values, or the index of an
 * element or a static field.
 */
#include "graph/hprof/parts.h"

#define EDGES_PER_BATCH 256

/* What a class's entry has in place of the fields of its Class object, by offset. */
static const char *const MIRROR_FIELDS[] = {"classLoader", "signers", "protectionDomain"};

struct edge_reader {
    const struct hprof_graph *graph;
    edge_visitor *visit;
    void *context;
    size_t count;
    struct edge *batch;
};

static inline void add_edge(struct edge_reader *reader, struct edge edge) {
    if (reader->count == EDGES_PER_BATCH) {
        reader->visit(reader->context, reader->batch, reader->count);
        reader->count = 0;
    }
    reader->batch[reader->count] = edge;
    reader->count += edge.target != 0;
}

/* A sound dump has references that dangle, such as those to archived classes that are not loaded.
 */
static inline void add_reference(struct edge_reader *reader, uint64_t id, uint64_t offset,
                                 enum edge_kind kind, enum strength strength) {
    const struct hprof_graph *graph = reader->graph;
    if (id)
        add_edge(reader,
                 (struct edge){address_of_id(graph, id) ?: (graph->is_damaged ? LOST_OBJECT : 0),
                               offset, kind, strength});
}

static enum strength strength_of(const struct dump_class *class, const struct dump_field *field) {
    return strcmp(field->name, "referent") == 0 ? class->referent_strength
                                                : reference_field_strength(field->name, NULL, NULL);
}

static inline void add_fields(struct edge_reader *reader, const struct dump_class *class,
                              const struct hprof_entry *entry) {
    if (entry->count != class->value_bytes)
        add_edge(reader, (struct edge){.target = LOST_OBJECT});
    if (entry->count < class->value_bytes)
        return;
    uint32_t before = 0;
    for (const struct dump_class *part = class; part; part = part->super_with_fields) {
        for (uint32_t i = 0; i < part->record.field_count; i++) {
            const struct dump_field *field = &part->fields[i];
            if (field->type == 'L')
                add_reference(
                    reader,
                    hprof_id(&reader->graph->reader, entry->values + before + field->offset),
                    before + field->offset, EDGE_FIELD,
                    field->is_of_reference ? strength_of(class, field) : STRENGTH_STRONG);
        }
        before += part->own_bytes;
    }
}

static void add_edges_of_class(struct edge_reader *reader, const struct dump_class *class) {
    const struct hprof_class_record *record = &class->record;
    uint64_t fields[COUNT_OF(MIRROR_FIELDS)] = {record->loader, record->signers,
                                                record->protection_domain};
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        add_reference(reader, fields[i], i, EDGE_FIELD, STRENGTH_STRONG);
    for (uint32_t i = 0; i < record->static_count; i++)
        if (class->statics[i].type == 'L')
            add_reference(reader, class->statics[i].value, i,
                          class->statics[i].name[0] == '<' ? EDGE_METADATA : EDGE_STATIC,
                          STRENGTH_STRONG);
    add_reference(reader, record->super, 0, EDGE_METADATA, STRENGTH_STRONG);
}

void visit_dump_edges(struct object_graph *base, const struct graph_object *object,
                      edge_visitor *visit, void *context) {
    const struct hprof_graph *graph = hprof_graph_of(base);
    const struct dump_class *class = dump_class_of(object);
    struct edge batch[EDGES_PER_BATCH];
    struct edge_reader reader = {graph, visit, context, 0, batch};
    struct hprof_entry entry = entry_at(graph, object->bytes);
    if (entry.tag == HPROF_INSTANCE)
        add_fields(&reader, class, &entry);
    else if (entry.tag == HPROF_CLASS)
        add_edges_of_class(&reader, address_map_get(&graph->classes_by_id, entry.id));
    for (uint64_t i = 0; entry.type == 'L' && i < entry.count; i++)
        add_reference(&reader, hprof_id(&graph->reader, entry.values + i * graph->reader.id_size),
                      i, EDGE_ELEMENT, STRENGTH_STRONG);
    for (const struct dump_class *loaded =
             class->is_loader ? address_map_get(&graph->classes_by_loader, entry.id) : NULL;
         loaded; loaded = loaded->next_of_loader)
        add_edge(&reader, (struct edge){loaded->address, .kind = EDGE_METADATA});
    add_edge(&reader, (struct edge){class->address, .kind = EDGE_CLASS});
    visit(context, batch, reader.count);
}

static const char *full_name(struct hprof_graph *graph, const struct dump_class *class,
                             const char *field) {
    return arena_printf(&graph->arena, "%s.%s", dotted_name(graph, class), field);
}

static const char *field_at(struct hprof_graph *graph, const struct dump_class *class,
                            uint64_t offset) {
    for (; class && offset >= class->own_bytes; class = class->super_with_fields)
        offset -= class->own_bytes;
    for (uint32_t i = 0; class && i < class->record.field_count; i++)
        if (class->fields[i].offset == offset)
            return full_name(graph, class, class->fields[i].name);
    return NULL;
}

struct object_link describe_dump_edge(struct object_graph *base, uint64_t holder,
                                      struct edge edge) {
    struct hprof_graph *graph = hprof_graph_of(base);
    struct object_link link = {describe_dump_object(base, holder), edge.kind,
                               .strength = edge.strength};
    struct graph_object object;
    if (!read_dump_object(base, holder, &object))
        return link;
    const struct dump_class *mirrored =
        *object.bytes == HPROF_CLASS
            ? address_map_get(&graph->classes_by_id, id_of_address(graph, holder))
            : NULL;
    if (edge.kind == EDGE_ELEMENT)
        link.index = edge.offset;
    else if (edge.kind == EDGE_STATIC && mirrored)
        link.field = full_name(graph, mirrored, mirrored->statics[edge.offset].name);
    else if (edge.kind == EDGE_FIELD)
        link.field = mirrored ? full_name(graph, graph->class_class, MIRROR_FIELDS[edge.offset])
                              : field_at(graph, dump_class_of(&object), edge.offset);
    return link;
}
