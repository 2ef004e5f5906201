/* Instances and arrays. Each worker of the scan writes segments of its own. */
#include "analysis/heap/listed_objects.h"
#include "formats/hprof/parts.h"
#include "graph/jvm/edges.h"

#define OBJECT_HEAD (1 + HPROF_ID_BYTES + 4)
#define INSTANCE_HEAD (OBJECT_HEAD + HPROF_ID_BYTES + 4)
#define ELEMENTS_PER_PART (WINDOW_BYTES / WORD)

struct object_writer {
    struct hprof_buffer *buffer;
    shape_matches matches;
};

static inline uint8_t *spell_number(uint8_t *at, const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return hprof_spell(at, value, size);
}

/* A constant size in each case makes the copies single instructions. */
static inline uint8_t *spell_value(struct heap_walk *walk, uint8_t *at, const uint8_t *bytes,
                                   struct slot_type type) {
    if (type.letter == TYPE_REFERENCE)
        return hprof_spell(at, reference_in(walk, bytes), HPROF_ID_BYTES);
    switch (type.size) {
    case 1:
        return spell_number(at, bytes, 1);
    case 2:
        return spell_number(at, bytes, 2);
    case 4:
        return spell_number(at, bytes, 4);
    default:
        return spell_number(at, bytes, 8);
    }
}

static inline uint8_t *spell_head(uint8_t *at, enum hprof_entry tag, uint64_t address) {
    return hprof_spell(hprof_spell(hprof_spell(at, tag, 1), address, HPROF_ID_BYTES), EMPTY_TRACE,
                       4);
}

static void write_instance(const struct heap_worker *worker, struct hprof_buffer *out,
                           const struct heap_object *object, const struct listed_class *class) {
    uint32_t value_bytes = hprof_value_bytes(class);
    hprof_begin_entry(out, INSTANCE_HEAD + value_bytes);
    uint8_t *at = spell_head(hprof_take(out, INSTANCE_HEAD), ENTRY_INSTANCE, object->address);
    hprof_spell(hprof_spell(at, class->mirror, HPROF_ID_BYTES), value_bytes, 4);
    bool is_simple = object->bytes && !out->in_long_entry;
    at = is_simple ? hprof_take(out, value_bytes) : NULL;
    for (; class && hprof_value_bytes(class); class = class->super)
        for (uint32_t i = 0; i < class->field_count; i++) {
            const struct listed_field *field = &class->fields[i];
            if (is_simple)
                at = spell_value(worker->walk, at, object->bytes + field->offset, field->type);
            else
                spell_value(worker->walk, hprof_take(out, hprof_type_size(field->type)),
                            object_part(worker, object, field->offset, field->type.size),
                            field->type);
        }
    if (!is_simple)
        hprof_end_entry(out);
}

static void spell_elements(struct heap_walk *walk, uint8_t *at, const uint8_t *bytes,
                           struct slot_type type, uint64_t count) {
    unsigned stride = type.size;
    if (stride == 1)
        memcpy(at, bytes, count);
    for (uint64_t i = 0; stride > 1 && i < count; i++)
        at = spell_value(walk, at, bytes + i * stride, type);
}

static void write_array(const struct heap_worker *worker, struct hprof_buffer *out,
                        const struct heap_object *object, const struct listed_class *class) {
    struct hprof_dump *dump = worker->context;
    const struct class_shape *shape = object->shape;
    struct slot_type type = class->element;
    bool has_objects = type.letter == TYPE_REFERENCE;
    uint32_t length, size = hprof_type_size(type);
    uint32_t head = OBJECT_HEAD + 4 + (has_objects ? HPROF_ID_BYTES : 1);
    memcpy(&length, object_part(worker, object, shape->count_offset, sizeof length), sizeof length);
    if ((uint64_t)length * size > UINT32_MAX - head) {
        length = (UINT32_MAX - head) / size;
        dump->cut_arrays++;
    }
    hprof_begin_entry(out, head + length * size);
    uint8_t *at =
        spell_head(hprof_take(out, head), has_objects ? ENTRY_OBJECT_ARRAY : ENTRY_PRIMITIVE_ARRAY,
                   object->address);
    at = hprof_spell(at, length, 4);
    if (has_objects)
        hprof_spell(at, class->mirror, HPROF_ID_BYTES);
    else
        *at = hprof_type(type);
    struct error error;
    for (uint64_t done = 0, part; done < length; done += part) {
        part = MIN(length - done, ELEMENTS_PER_PART);
        const uint8_t *bytes = object_part(
            worker, object, shape->fixed + (done << shape->unit_shift), part << shape->unit_shift);
        spell_elements(worker->walk, hprof_take(out, part * size), bytes, type, part);
        if (out->in_long_entry &&
            (dump->file.failure || !inspection_goes_on(dump->scan->inspection, &error)))
            break;
    }
    hprof_end_entry(out);
}

static bool write_objects(struct heap_worker *worker, const struct heap_object *objects,
                          size_t count) {
    struct hprof_dump *dump = worker->context;
    struct object_writer *writer = worker->state;
    writer->buffer = writer->buffer ?: hprof_buffer_create(&dump->file);
    for (const struct heap_object *object = objects; object < objects + count; object++) {
        const struct listed_class *class;
        if (!writer->buffer ||
            !match_object(worker, &dump->inventory, &writer->matches, object, &class))
            return error_no_memory(worker->error);
        if (class && class->element.letter)
            write_array(worker, writer->buffer, object, class);
        else if (class)
            write_instance(worker, writer->buffer, object, class);
    }
    return !dump->file.failure ||
           error_set(worker->error, ERROR_SYSTEM, "the dump cannot be written");
}

static bool finish_writing(struct heap_worker *worker) {
    struct object_writer *writer = worker->state;
    hprof_buffer_destroy(writer->buffer);
    free(writer->matches.items);
    return true;
}

bool hprof_write_objects(struct hprof_dump *dump, struct error *error) {
    struct heap_visitor visitor = {
        dump, sizeof(struct object_writer), write_objects, finish_writing, {0}};
    return heap_scan_run(dump->scan, &visitor, error);
}
