#include "formats/hprof/stream.h"

#include <errno.h>

#define TAG_SEGMENT 0x1c
#define RECORD_HEAD_BYTES 9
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

void hprof_file_finish(struct hprof_file *file) {
    if (!file->failure && pwrite(file->fd, file->magic, sizeof file->magic, 0) < 0)
        file->failure = errno;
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
        encode_record_head(buffer->bytes, TAG_SEGMENT, (uint32_t)(size - RECORD_HEAD_BYTES));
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

void hprof_begin_record(struct hprof_buffer *buffer, uint8_t tag, uint32_t size) {
    if (buffer->in_segment)
        hprof_flush(buffer);
    encode_record_head(hprof_take(buffer, RECORD_HEAD_BYTES), tag, size);
}

void hprof_begin_entry(struct hprof_buffer *buffer, uint32_t size) {
    if (buffer->in_segment && size <= (size_t)(buffer->bytes + sizeof buffer->bytes - buffer->at))
        return;
    hprof_flush(buffer);
    buffer->at = encode_record_head(buffer->bytes, TAG_SEGMENT, size);
    buffer->in_long_entry = size > sizeof buffer->bytes - RECORD_HEAD_BYTES;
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
