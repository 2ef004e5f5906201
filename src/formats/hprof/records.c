#include "formats/hprof/records.h"

#include <errno.h>

enum { TEXT = 0x01, LOAD_CLASS = 0x02, FRAME = 0x04, TRACE = 0x05, HEAP_DUMP_END = 0x2c };
enum { LINE_UNKNOWN = -1, LINE_NATIVE = -3 };

#define ID HPROF_ID_BYTES
#define OBJECT_HEAD_BYTES (1 + ID + 4)

static uint32_t trace_of(uint32_t thread) {
    return thread + 1;
}

static uint8_t code_of(char type) {
    static const char PRIMITIVES[] = "ZCFDBSIJ";
    return type == 'L' ? 2 : (uint8_t)(4 + strchr(PRIMITIVES, type) - PRIMITIVES);
}

bool hprof_begin(struct hprof_writer *writer, int fd, int gzip_level, time_t time) {
    static const char FORMAT[] = "JAVA PROFILE 1.0.2";
    *writer = (struct hprof_writer){.file = {fd, gzip_level, .lock = PTHREAD_MUTEX_INITIALIZER}};
    if (!(writer->buffer = hprof_buffer_create(&writer->file)))
        return false;
    memcpy(hprof_take(writer->buffer, sizeof FORMAT), FORMAT, sizeof FORMAT);
    hprof_put(writer->buffer, ID, 4);
    hprof_put(writer->buffer, (uint64_t)time * 1000, 8);
    return true;
}

int hprof_end(struct hprof_writer *writer, bool is_whole) {
    if (is_whole)
        hprof_begin_record(writer->buffer, HEAP_DUMP_END, 0);
    hprof_buffer_destroy(writer->buffer);
    if (is_whole)
        hprof_file_finish(&writer->file);
    address_map_clear(&writer->texts);
    return writer->file.failure;
}

uint64_t hprof_text(struct hprof_writer *writer, const char *text) {
    uint64_t id = (uintptr_t)text;
    if (address_map_get(&writer->texts, id))
        return id;
    size_t length = strlen(text);
    if (!address_map_put(&writer->texts, id, text))
        writer->file.failure = ENOMEM;
    hprof_begin_record(writer->buffer, TEXT, (uint32_t)(ID + length));
    hprof_put(writer->buffer, id, ID);
    memcpy(hprof_take(writer->buffer, length), text, length);
    return id;
}

void hprof_write_class_texts(struct hprof_writer *writer, const struct hprof_class *class) {
    hprof_text(writer, class->name);
    for (uint32_t i = 0; i < class->field_count; i++)
        hprof_text(writer, class->fields[i].name);
    for (uint32_t i = 0; i < class->static_count; i++)
        hprof_text(writer, class->statics[i].name);
}

void hprof_write_frame_texts(struct hprof_writer *writer, const struct hprof_frame *frame) {
    hprof_text(writer, frame->method);
    hprof_text(writer, frame->signature);
    hprof_text(writer, frame->source_file);
}

void hprof_write_load_class(struct hprof_writer *writer, const struct hprof_class *class) {
    struct hprof_buffer *out = writer->buffer;
    hprof_begin_record(out, LOAD_CLASS, 2 * (4 + ID));
    hprof_put(out, class->serial, 4);
    hprof_put(out, class->id, ID);
    hprof_put(out, trace_of(0), 4);
    hprof_put(out, hprof_text(writer, class->name), ID);
}

void hprof_write_frame(struct hprof_writer *writer, const struct hprof_frame *frame) {
    struct hprof_buffer *out = writer->buffer;
    int line = frame->is_native ? LINE_NATIVE : frame->line > 0 ? frame->line : LINE_UNKNOWN;
    hprof_begin_record(out, FRAME, 4 * ID + 2 * 4);
    hprof_put(out, frame->id, ID);
    hprof_put(out, hprof_text(writer, frame->method), ID);
    hprof_put(out, hprof_text(writer, frame->signature), ID);
    hprof_put(out, hprof_text(writer, frame->source_file), ID);
    hprof_put(out, frame->class_serial, 4);
    hprof_put(out, (uint32_t)line, 4);
}

void hprof_write_trace(struct hprof_writer *writer, uint32_t thread, const uint64_t *frames,
                       uint32_t count) {
    struct hprof_buffer *out = writer->buffer;
    hprof_begin_record(out, TRACE, 3 * 4 + count * ID);
    hprof_put(out, trace_of(thread), 4);
    hprof_put(out, thread, 4);
    hprof_put(out, count, 4);
    for (uint32_t i = 0; i < count; i++)
        hprof_put(out, frames[i], ID);
}

/* Returns where to put the rest of its `head` bytes. */
static inline uint8_t *begin_object(struct hprof_buffer *out, enum hprof_tag tag, uint64_t id,
                                    uint32_t head, uint32_t body) {
    hprof_begin_entry(out, head + body);
    uint8_t *at = hprof_encode(hprof_take(out, head), tag, 1);
    return hprof_encode(hprof_encode(at, id, ID), trace_of(0), 4);
}

static void put_fields(struct hprof_writer *writer, const struct hprof_field *fields,
                       uint32_t count, bool with_values) {
    hprof_put(writer->buffer, count, 2);
    for (uint32_t i = 0; i < count; i++) {
        hprof_put(writer->buffer, hprof_text(writer, fields[i].name), ID);
        hprof_put(writer->buffer, code_of(fields[i].type), 1);
        if (with_values)
            hprof_put(writer->buffer, fields[i].value, hprof_size_of(fields[i].type));
    }
}

void hprof_write_class(struct hprof_writer *writer, const struct hprof_class *class) {
    struct hprof_buffer *out = writer->buffer;
    /* The last two are reserved. */
    uint64_t ids[6] = {class->super, class->loader, class->signers, class->protection_domain};
    uint32_t size = COUNT_OF(ids) * ID + 4 + 3 * 2;
    size += (class->field_count + class->static_count) * (ID + 1);
    for (uint32_t i = 0; i < class->static_count; i++)
        size += hprof_size_of(class->statics[i].type);
    begin_object(out, HPROF_CLASS, class->id, OBJECT_HEAD_BYTES, size);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        hprof_put(out, ids[i], ID);
    hprof_put(out, class->instance_bytes, 4);
    hprof_put(out, 0, 2); /* no constant pool */
    put_fields(writer, class->statics, class->static_count, true);
    put_fields(writer, class->fields, class->field_count, false);
    hprof_end_entry(out);
}

void hprof_write_root(struct hprof_writer *writer, enum hprof_tag kind, uint64_t object,
                      uint32_t thread, uint32_t depth) {
    struct hprof_buffer *out = writer->buffer;
    bool is_bare = kind == HPROF_ROOT_STICKY_CLASS || kind == HPROF_ROOT_UNKNOWN;
    hprof_begin_entry(out, 1 + ID + (is_bare ? 0 : 8));
    hprof_put(out, kind, 1);
    hprof_put(out, object, ID);
    if (kind == HPROF_ROOT_JNI_GLOBAL) {
        hprof_put(out, 0, ID); /* the handle */
    } else if (!is_bare) {
        hprof_put(out, thread, 4);
        hprof_put(out, kind == HPROF_ROOT_THREAD ? trace_of(thread) : depth, 4);
    }
}

void hprof_begin_instance(struct hprof_buffer *out, uint64_t id, const struct hprof_class *class) {
    uint8_t *at =
        begin_object(out, HPROF_INSTANCE, id, OBJECT_HEAD_BYTES + ID + 4, class->instance_bytes);
    hprof_encode(hprof_encode(at, class->id, ID), class->instance_bytes, 4);
}

uint32_t hprof_begin_array(struct hprof_buffer *out, uint64_t id, const struct hprof_class *class,
                           char type, uint32_t length) {
    uint32_t size = hprof_size_of(type), head = OBJECT_HEAD_BYTES + 4 + (type == 'L' ? ID : 1);
    if ((uint64_t)length * size > UINT32_MAX - head)
        length = (UINT32_MAX - head) / size;
    uint8_t *at = begin_object(out, type == 'L' ? HPROF_OBJECT_ARRAY : HPROF_PRIMITIVE_ARRAY, id,
                               head, length * size);
    at = hprof_encode(at, length, 4);
    if (type == 'L')
        hprof_encode(at, class->id, ID);
    else
        *at = code_of(type);
    return length;
}
