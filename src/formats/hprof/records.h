/*
 * The records of HPROF 1.0.2, with ids of 8 bytes. Readers expect them in the order of this file.
 * A type is the first letter of its signature, and 'L' for any reference.
 */
#pragma once

#include "base/address_map.h"
#include "formats/hprof/stream.h"

#define HPROF_ID_BYTES 8
#define HPROF_NO_FRAME UINT32_MAX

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
    return type == 'L' || type == 'J' || type == 'D' ? 8
           : type == 'I' || type == 'F'              ? 4
           : type == 'S' || type == 'C'              ? 2
                                                     : 1;
}

struct hprof_field {
    const char *name;
    uint64_t value; /* of a static one */
    char type;
};

struct hprof_class {
    uint64_t id, super, loader, signers, protection_domain;
    const char *name;
    uint32_t serial;         /* from 1 */
    uint32_t instance_bytes; /* of all the fields, with the inherited ones */
    uint32_t field_count, static_count;
    const struct hprof_field *fields, *statics;
};

struct hprof_frame {
    uint64_t id;
    const char *method, *signature, *source_file;
    uint32_t class_serial;
    int line; /* 0 if it is unknown */
    bool is_native;
};

void hprof_write_class_texts(struct hprof_writer *writer, const struct hprof_class *class);
void hprof_write_frame_texts(struct hprof_writer *writer, const struct hprof_frame *frame);
void hprof_write_load_class(struct hprof_writer *writer, const struct hprof_class *class);
void hprof_write_frame(struct hprof_writer *writer, const struct hprof_frame *frame);

/* Threads are numbered from 1. Write an empty trace for thread 0 too: all else refers to that. */
void hprof_write_trace(struct hprof_writer *writer, uint32_t thread, const uint64_t *frames,
                       uint32_t count);

void hprof_write_class(struct hprof_writer *writer, const struct hprof_class *class);

enum hprof_tag {
    HPROF_ROOT_JNI_GLOBAL = 0x01,
    HPROF_ROOT_JNI_LOCAL = 0x02,
    HPROF_ROOT_JAVA_FRAME = 0x03,
    HPROF_ROOT_STICKY_CLASS = 0x05,
    HPROF_ROOT_THREAD = 0x08,
    HPROF_ROOT_UNKNOWN = 0xff,
    HPROF_CLASS = 0x20,
    HPROF_INSTANCE = 0x21,
    HPROF_OBJECT_ARRAY = 0x22,
    HPROF_PRIMITIVE_ARRAY = 0x23,
};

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
