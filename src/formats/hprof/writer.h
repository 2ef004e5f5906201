/*
 * Encodes HPROF 1.0.2 with ids of 8 bytes, perhaps in gzip. Readers expect the records in the order
 * of this file. A name is the id of a text. A type is the first letter of its signature, and 'L'
 * for any reference.
 */
#pragma once

#include <endian.h>
#include <pthread.h>
#include <zlib.h>

#include "base/address_map.h"
#include "formats/hprof/format.h"

#define HPROF_BUFFER_BYTES MIB
#define HPROF_ID_BYTES 8

struct hprof_file {
    int fd;
    int gzip_level; /* 0 for none */
    pthread_mutex_t lock;
    _Atomic int failure; /* the first errno */
    bool has_begun;
    uint8_t magic[2]; /* held back, so that no reader takes an unfinished file */
};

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

/* Ends an instance or an array. */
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

/* For one thread. Others may write objects meanwhile, each through a buffer of its own. */
struct hprof_writer {
    struct hprof_file file;
    struct hprof_buffer *buffer;
    struct address_map texts; /* those that were written, by their own address */
};

/* Into an empty regular file. False without memory. End it even then. */
bool hprof_begin(struct hprof_writer *writer, int fd, int gzip_level, time_t time);

/* Unless `is_whole`, the file lacks its first bytes. Returns the errno of any failure, or 0. */
int hprof_end(struct hprof_writer *writer, bool is_whole);

/* Its id. It writes the record the first time, so `text` must last. */
uint64_t hprof_text(struct hprof_writer *writer, const char *text);

static inline unsigned hprof_size_of(char type) {
    return hprof_value_size(type, HPROF_ID_BYTES);
}

struct hprof_field {
    uint64_t name, value; /* only a static one has a value */
    char type;
};

struct hprof_class {
    uint64_t id, super, loader, signers, protection_domain, name;
    uint32_t serial;         /* from 1 */
    uint32_t instance_bytes; /* of all the fields, with the inherited ones */
    uint32_t field_count, static_count;
    const struct hprof_field *fields, *statics;
};

struct hprof_frame {
    uint64_t id, method, signature, source_file;
    uint32_t class_serial;
    int line; /* 0 if it is unknown */
    bool is_native;
};

void hprof_write_load_class(struct hprof_writer *writer, const struct hprof_class *class);
void hprof_write_frame(struct hprof_writer *writer, const struct hprof_frame *frame);

/* Threads are numbered from 1. Write an empty trace for thread 0 too: all else refers to that. */
void hprof_write_trace(struct hprof_writer *writer, uint32_t thread, const uint64_t *frames,
                       uint32_t count);

void hprof_write_class(struct hprof_writer *writer, const struct hprof_class *class);

/* It ignores the thread, and the index in its trace, where that kind of root has none. */
void hprof_write_root(struct hprof_writer *writer, enum hprof_tag kind, uint64_t object,
                      uint32_t thread, uint32_t depth);

/*
 * The values follow each of these two, and then hprof_end_entry. Those of an instance go from its
 * own class's fields up to Object's.
 */
void hprof_begin_instance(struct hprof_buffer *out, uint64_t id, const struct hprof_class *class);

/* Returns how many of the elements it takes, since a record holds at most 4 GB. */
uint32_t hprof_begin_array(struct hprof_buffer *out, uint64_t id, const struct hprof_class *class,
                           char type, uint32_t length);
