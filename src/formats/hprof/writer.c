#include "formats/hprof/writer.h"

#include <errno.h>

enum { LINE_UNKNOWN = -1, LINE_NATIVE = -3 };

#define ID HPROF_ID_BYTES
#define OBJECT_HEAD_BYTES (1 + ID + 4)
#define GZIP_WINDOW (15 + 16)
#define ZLIB_MEMORY_LEVEL 8

static void write_out(struct hprof_file *file, uint8_t *bytes, size_t size) {
    if (!file->has_begun && size >= sizeof file->magic) {
        memcpy(file->magic, bytes, sizeof file->magic);
        memset(bytes, 0, sizeof file->magic);
        file->has_begun = true;
    }
    for (size_t done = 0; done < size && !file->failure;) {
        ssize_t written = write(file->fd, bytes + done, size - done);
        done += (size_t)MAX(written, 0);
        if (written < 0)
            file->failure = errno;
    }
}

struct hprof_buffer *hprof_buffer_create(struct hprof_file *file) {
    struct hprof_buffer *buffer = calloc(1, sizeof *buffer);
    if (!buffer ||
        (file->gzip_level && deflateInit2(&buffer->zlib, file->gzip_level, Z_DEFLATED, GZIP_WINDOW,
                                          ZLIB_MEMORY_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK)) {
        free(buffer);
        return NULL;
    }
    buffer->at = buffer->bytes;
    buffer->file = file;
    return buffer;
}

void hprof_buffer_destroy(struct hprof_buffer *buffer) {
    if (!buffer)
        return;
    hprof_flush(buffer);
    deflateEnd(&buffer->zlib);
    free(buffer);
}

static uint8_t *encode_record_head(uint8_t *at, uint8_t tag, uint32_t size) {
    return hprof_encode(hprof_encode(hprof_encode(at, tag, 1), 0, 4), size, 4);
}

/* Each buffer is a gzip member of its own, so that threads can pack at the same time. */
static size_t pack(struct hprof_buffer *buffer, size_t size) {
    z_stream *zlib = &buffer->zlib;
    deflateReset(zlib);
    zlib->next_in = buffer->bytes;
    zlib->avail_in = (uInt)size;
    zlib->next_out = buffer->packed;
    zlib->avail_out = sizeof buffer->packed;
    if (deflate(zlib, Z_FINISH) != Z_STREAM_END)
        buffer->file->failure = EOVERFLOW;
    return zlib->total_out;
}

void hprof_flush(struct hprof_buffer *buffer) {
    struct hprof_file *file = buffer->file;
    size_t size = (size_t)(buffer->at - buffer->bytes);
    if (buffer->in_segment)
        encode_record_head(buffer->bytes, HPROF_SEGMENT,
                           (uint32_t)(size - HPROF_RECORD_HEAD_BYTES));
    buffer->in_segment = false;
    buffer->at = buffer->bytes;
    if (!size || file->failure)
        return;
    size = file->gzip_level ? pack(buffer, size) : size;
    if (!buffer->in_long_entry)
        pthread_mutex_lock(&file->lock);
    write_out(file, file->gzip_level ? buffer->packed : buffer->bytes, size);
    if (!buffer->in_long_entry)
        pthread_mutex_unlock(&file->lock);
}

static void begin_record(struct hprof_buffer *buffer, uint8_t tag, uint32_t size) {
    if (buffer->in_segment)
        hprof_flush(buffer);
    encode_record_head(hprof_take(buffer, HPROF_RECORD_HEAD_BYTES), tag, size);
}

/* Of the heap dump. `size` counts its tag. */
static inline void begin_entry(struct hprof_buffer *buffer, uint32_t size) {
    if (buffer->in_segment && size <= (size_t)(buffer->bytes + sizeof buffer->bytes - buffer->at))
        return;
    hprof_flush(buffer);
    buffer->at = encode_record_head(buffer->bytes, HPROF_SEGMENT, size);
    buffer->in_long_entry = size > sizeof buffer->bytes - HPROF_RECORD_HEAD_BYTES;
    buffer->in_segment = !buffer->in_long_entry;
    if (buffer->in_long_entry)
        pthread_mutex_lock(&buffer->file->lock);
}

void hprof_end_entry(struct hprof_buffer *buffer) {
    if (!buffer->in_long_entry)
        return;
    hprof_flush(buffer);
    buffer->in_long_entry = false;
    pthread_mutex_unlock(&buffer->file->lock);
}

static void put(struct hprof_buffer *out, uint64_t value, size_t size) {
    hprof_encode(hprof_take(out, size), value, size);
}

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
    put(writer->buffer, ID, 4);
    put(writer->buffer, (uint64_t)time * 1000, 8);
    return true;
}

int hprof_end(struct hprof_writer *writer, bool is_whole) {
    if (is_whole)
        begin_record(writer->buffer, HPROF_END, 0);
    hprof_buffer_destroy(writer->buffer);
    struct hprof_file *file = &writer->file;
    if (is_whole && !file->failure && pwrite(file->fd, file->magic, sizeof file->magic, 0) < 0)
        file->failure = errno;
    address_map_clear(&writer->texts);
    return file->failure;
}

uint64_t hprof_text(struct hprof_writer *writer, const char *text) {
    uint64_t id = (uintptr_t)text;
    if (address_map_get(&writer->texts, id))
        return id;
    size_t length = strlen(text);
    if (!address_map_put(&writer->texts, id, text))
        writer->file.failure = ENOMEM;
    begin_record(writer->buffer, HPROF_TEXT, (uint32_t)(ID + length));
    put(writer->buffer, id, ID);
    memcpy(hprof_take(writer->buffer, length), text, length);
    return id;
}

void hprof_write_load_class(struct hprof_writer *writer, const struct hprof_class *class) {
    struct hprof_buffer *out = writer->buffer;
    begin_record(out, HPROF_LOAD_CLASS, 2 * (4 + ID));
    put(out, class->serial, 4);
    put(out, class->id, ID);
    put(out, trace_of(0), 4);
    put(out, class->name, ID);
}

void hprof_write_frame(struct hprof_writer *writer, const struct hprof_frame *frame) {
    struct hprof_buffer *out = writer->buffer;
    int line = frame->is_native ? LINE_NATIVE : frame->line > 0 ? frame->line : LINE_UNKNOWN;
    begin_record(out, HPROF_FRAME, 4 * ID + 2 * 4);
    put(out, frame->id, ID);
    put(out, frame->method, ID);
    put(out, frame->signature, ID);
    put(out, frame->source_file, ID);
    put(out, frame->class_serial, 4);
    put(out, (uint32_t)line, 4);
}

void hprof_write_trace(struct hprof_writer *writer, uint32_t thread, const uint64_t *frames,
                       uint32_t count) {
    struct hprof_buffer *out = writer->buffer;
    begin_record(out, HPROF_TRACE, 3 * 4 + count * ID);
    put(out, trace_of(thread), 4);
    put(out, thread, 4);
    put(out, count, 4);
    for (uint32_t i = 0; i < count; i++)
        put(out, frames[i], ID);
}

/* Returns where to put the rest of its `head` bytes. */
static inline uint8_t *begin_object(struct hprof_buffer *out, enum hprof_tag tag, uint64_t id,
                                    uint32_t head, uint32_t body) {
    begin_entry(out, head + body);
    uint8_t *at = hprof_encode(hprof_take(out, head), tag, 1);
    return hprof_encode(hprof_encode(at, id, ID), trace_of(0), 4);
}

static void put_fields(struct hprof_buffer *out, const struct hprof_field *fields, uint32_t count,
                       bool with_values) {
    put(out, count, 2);
    for (uint32_t i = 0; i < count; i++) {
        put(out, fields[i].name, ID);
        put(out, code_of(fields[i].type), 1);
        if (with_values)
            put(out, fields[i].value, hprof_size_of(fields[i].type));
    }
}

void hprof_write_class(struct hprof_writer *writer, const struct hprof_class *class) {
    struct hprof_buffer *out = writer->buffer;
    /* The last two are reserved. */
    uint64_t ids[6] = {class->super, class->loader, class->signers, class->protection_domain};
    uint32_t size = (uint32_t)sizeof ids + 4 + 3 * 2;
    size += (class->field_count + class->static_count) * (ID + 1);
    for (uint32_t i = 0; i < class->static_count; i++)
        size += hprof_size_of(class->statics[i].type);
    begin_object(out, HPROF_CLASS, class->id, OBJECT_HEAD_BYTES, size);
    for (size_t i = 0; i < COUNT_OF(ids); i++)
        put(out, ids[i], ID);
    put(out, class->instance_bytes, 4);
    put(out, 0, 2); /* no constant pool */
    put_fields(out, class->statics, class->static_count, true);
    put_fields(out, class->fields, class->field_count, false);
    hprof_end_entry(out);
}

void hprof_write_root(struct hprof_writer *writer, enum hprof_tag kind, uint64_t object,
                      uint32_t thread, uint32_t depth) {
    struct hprof_buffer *out = writer->buffer;
    bool is_bare = kind == HPROF_ROOT_STICKY_CLASS || kind == HPROF_ROOT_UNKNOWN;
    begin_entry(out, 1 + ID + (is_bare ? 0 : 8));
    put(out, kind, 1);
    put(out, object, ID);
    if (kind == HPROF_ROOT_JNI_GLOBAL) {
        put(out, 0, ID); /* the handle */
    } else if (!is_bare) {
        put(out, thread, 4);
        put(out, kind == HPROF_ROOT_THREAD ? trace_of(thread) : depth, 4);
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
