/* The bytes of an HPROF file, from several threads: big-endian, in records, perhaps in gzip. */
#pragma once

#include <endian.h>
#include <pthread.h>
#include <zlib.h>

#include "base/util.h"

#define HPROF_BUFFER_BYTES MIB

struct hprof_file {
    int fd;
    int gzip_level; /* 0 for none */
    pthread_mutex_t lock;
    _Atomic int failure; /* the first errno */
    bool has_begun;
    uint8_t magic[2]; /* held back, so that no reader takes an unfinished file */
};

/* Writes the magic, if all else has been written. */
void hprof_file_finish(struct hprof_file *file);

/* One thread's. */
struct hprof_buffer {
    uint8_t *at;
    struct hprof_file *file;
    bool in_segment;    /* it makes a HEAP DUMP SEGMENT of what it has, when it is flushed */
    bool in_long_entry; /* which has a segment and the file to itself */
    z_stream zlib;
    uint8_t bytes[HPROF_BUFFER_BYTES];
    uint8_t packed[HPROF_BUFFER_BYTES + HPROF_BUFFER_BYTES / 64]; /* random bytes grow */
};

/* NULL without memory. */
struct hprof_buffer *hprof_buffer_create(struct hprof_file *file);

/* It flushes first. Accepts NULL. */
void hprof_buffer_destroy(struct hprof_buffer *buffer);

void hprof_flush(struct hprof_buffer *buffer);

/* Records are for one thread at a time. `size` bytes must follow. */
void hprof_begin_record(struct hprof_buffer *buffer, uint8_t tag, uint32_t size);

/* Of the heap dump. `size` counts its tag, which the caller writes. */
void hprof_begin_entry(struct hprof_buffer *buffer, uint32_t size);
void hprof_end_entry(struct hprof_buffer *buffer);

/* Takes that many bytes, which must be far fewer than a buffer holds, for the caller to fill. */
static inline uint8_t *hprof_take(struct hprof_buffer *buffer, size_t size) {
    if (size > (size_t)(buffer->bytes + sizeof buffer->bytes - buffer->at))
        hprof_flush(buffer);
    buffer->at += size;
    return buffer->at - size;
}

/* The low `size` bytes. Returns where the next go. */
static inline uint8_t *hprof_encode(uint8_t *at, uint64_t value, size_t size) {
    value = htobe64(value << (64 - 8 * size));
    memcpy(at, &value, size);
    return at + size;
}

static inline void hprof_put(struct hprof_buffer *buffer, uint64_t value, size_t size) {
    hprof_encode(hprof_take(buffer, size), value, size);
}
