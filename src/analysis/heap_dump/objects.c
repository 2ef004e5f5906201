/* Instances and arrays. Each worker writes segments of its own. */
#include "analysis/heap_dump/dumper.h"
#include "graph/jvm/edges.h"

#define ELEMENTS_PER_PART (WINDOW_BYTES / WORD)

struct object_writer {
    struct dumper *dumper;
    struct heap_walk *walk;
    unsigned worker;
    struct hprof_buffer *out;
    ARRAY_OF(const struct dumped_class *) classes; /* by the graph's numbers; NULL until met */
};

/* What cannot be read is zeros. */
static inline const uint8_t *part_of(const struct object_writer *writer,
                                     const struct graph_object *object, uint64_t offset,
                                     size_t size) {
    static const uint8_t ZEROS[WINDOW_BYTES];
    if (object->bytes)
        return object->bytes + offset;
    return object_bytes(writer->dumper->graph, writer->worker, object, offset, size) ?: ZEROS;
}

static inline uint8_t *encode_number(uint8_t *at, const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return hprof_encode(at, value, size);
}

/* A constant size in each case makes the copies single instructions. */
static inline uint8_t *encode_value(struct heap_walk *walk, uint8_t *at, const uint8_t *bytes,
                                    struct slot slot) {
    if (slot.type == 'L') {
        uint64_t target = reference_in(walk, bytes);
        return hprof_encode(at, target == LOST_OBJECT ? 0 : target, HPROF_ID_BYTES);
    }
    switch (slot.size) {
    case 1:
        return encode_number(at, bytes, 1);
    case 2:
        return encode_number(at, bytes, 2);
    case 4:
        return encode_number(at, bytes, 4);
    default:
        return encode_number(at, bytes, 8);
    }
}

static void write_instance(const struct object_writer *writer, const struct graph_object *object,
                           const struct dumped_class *class) {
    struct hprof_buffer *out = writer->out;
    hprof_begin_instance(out, object->address, &class->record);
    bool is_simple = object->bytes && !out->in_long_entry;
    uint8_t *at = is_simple ? hprof_take(out, class->record.instance_bytes) : NULL;
    for (; class && class->record.instance_bytes; class = class->super)
        for (uint32_t i = 0; i < class->record.field_count; i++) {
            struct slot slot = class->slots[i];
            if (is_simple)
                at = encode_value(writer->walk, at, object->bytes + slot.offset, slot);
            else
                encode_value(writer->walk, hprof_take(out, hprof_size_of(slot.type)),
                             part_of(writer, object, slot.offset, slot.size), slot);
        }
    if (!is_simple)
        hprof_end_entry(out);
}

static void write_array(const struct object_writer *writer, const struct graph_object *object,
                        const struct dumped_class *class, struct error *error) {
    struct hprof_buffer *out = writer->out;
    const struct class_shape *shape = &heap_class_of(object)->shape;
    struct slot slot = class->element;
    uint32_t length;
    memcpy(&length, part_of(writer, object, shape->count_offset, sizeof length), sizeof length);
    uint32_t taken = hprof_begin_array(out, object->address, &class->record, slot.type, length);
    if (taken < length)
        writer->dumper->cut_arrays++;
    for (uint64_t done = 0, part; done < taken; done += part) {
        part = MIN(taken - done, ELEMENTS_PER_PART);
        const uint8_t *bytes =
            part_of(writer, object, shape->fixed + done * slot.size, part * slot.size);
        uint8_t *at = hprof_take(out, part * (slot.type == 'L' ? HPROF_ID_BYTES : slot.size));
        if (slot.size == 1)
            memcpy(at, bytes, part);
        for (uint64_t i = 0; slot.size > 1 && i < part; i++)
            at = encode_value(writer->walk, at, bytes + i * slot.size, slot);
        if (out->in_long_entry &&
            (out->file->failure || !inspection_goes_on(writer->walk->inspection, error)))
            break;
    }
    hprof_end_entry(out);
}

/* A class has a record of its own. The mirrors of the primitive types have no class. */
static bool is_mirror_of_class(const struct object_writer *writer,
                               const struct graph_object *object) {
    const struct class_shape *shape = &heap_class_of(object)->shape;
    uint64_t offset = writer->walk->mirror_class_offset, klass = 0;
    if (shape->count_offset && !shape->bits_per_unit && offset <= object->size - WORD)
        memcpy(&klass, part_of(writer, object, offset, WORD), WORD);
    return klass;
}

static bool fits(const struct dumped_class *class, const struct graph_object *object) {
    const struct class_shape *shape = &heap_class_of(object)->shape;
    if (!class->element.type)
        return class->fields_end <= object->size;
    return shape->count_offset && 1U << shape->unit_shift == class->element.size;
}

static bool write_objects(void *writers, unsigned worker, const struct graph_object *objects,
                          size_t count, struct error *error) {
    struct object_writer *writer = (struct object_writer *)writers + worker;
    struct dumper *dumper = writer->dumper;
    writer->out = writer->out ?: hprof_buffer_create(&dumper->writer.file);
    for (const struct graph_object *object = objects; object < objects + count; object++) {
        const struct dumped_class **class = ARRAY_REACH(&writer->classes, object->class->number);
        if (!writer->out || !class)
            return error_no_memory(error);
        if (!*class)
            *class = dumped_class_at(dumper, object->class->id);
        if (!*class || !fits(*class, object))
            jvm_graph_skip(dumper->graph, object->size, "an object's class cannot be read");
        else if ((*class)->element.type)
            write_array(writer, object, *class, error);
        else if (!is_mirror_of_class(writer, object))
            write_instance(writer, object, *class);
    }
    return !dumper->writer.file.failure ||
           error_set(error, ERROR_SYSTEM, "the dump cannot be written");
}

bool dump_objects(struct dumper *dumper, struct error *error) {
    struct object_graph *graph = &dumper->graph->base;
    struct object_writer writers[GRAPH_WORKERS];
    for (unsigned i = 0; i < GRAPH_WORKERS; i++)
        writers[i] = (struct object_writer){dumper, &dumper->graph->walk, .worker = i};
    bool succeeded =
        graph->operations->visit_objects(graph, (struct range){0}, write_objects, writers, error);
    for (unsigned i = 0; i < GRAPH_WORKERS; i++) {
        hprof_buffer_destroy(writers[i].out);
        free(writers[i].classes.items);
    }
    return succeeded;
}
