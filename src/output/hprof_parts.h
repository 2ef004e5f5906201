/* What the files that write HPROF share. Objects and classes go by their addresses in the heap. */
#pragma once

#include "heap/object_search.h"
#include "output/hprof_stream.h"

enum hprof_record {
    RECORD_TEXT = 0x01,
    RECORD_LOAD_CLASS = 0x02,
    RECORD_FRAME = 0x04,
    RECORD_TRACE = 0x05,
    RECORD_END = 0x2c,
};

enum hprof_entry {
    ENTRY_JNI_GLOBAL = 0x01,
    ENTRY_JNI_LOCAL = 0x02,
    ENTRY_JAVA_FRAME = 0x03,
    ENTRY_STICKY_CLASS = 0x05,
    ENTRY_THREAD = 0x08,
    ENTRY_CLASS = 0x20,
    ENTRY_INSTANCE = 0x21,
    ENTRY_OBJECT_ARRAY = 0x22,
    ENTRY_PRIMITIVE_ARRAY = 0x23,
    ENTRY_UNKNOWN_ROOT = 0xff,
};

#define EMPTY_TRACE 1 /* the serial number of the trace for what has none */
#define TYPE_OBJECT 2

/* From the first letter of a signature. */
static inline uint8_t hprof_type(char letter) {
    static const char LETTERS[] = "ZCFDBSIJ";
    const char *found = letter ? strchr(LETTERS, letter) : NULL;
    return found ? (uint8_t)(4 + found - LETTERS) : TYPE_OBJECT;
}

static inline unsigned hprof_type_size(uint8_t type) {
    return type == TYPE_OBJECT ? HPROF_ID_BYTES : 1U << type % 4;
}

struct hprof_field {
    uint64_t name;
    uint32_t offset;
    uint8_t type;
};

struct hprof_class {
    uint64_t klass, id, name;
    uint32_t serial;
    uint8_t element_type; /* 0 unless it is an array */
    const struct hprof_class *super;
    struct hprof_field *fields; /* its own: those of instances, and then the static ones */
    uint32_t field_count, static_count;
    uint32_t value_bytes, fields_end; /* of an instance, in the file and in the heap */
};

struct hprof_dump {
    struct heap_scan *scan;
    struct jvm *jvm;
    struct hprof_file file;
    struct hprof_buffer *buffer; /* of the calling thread */
    struct address_map texts;    /* those that were written, by their own address */
    struct address_map classes_by_klass, frames_by_site;
    ARRAY_OF(struct hprof_class *) classes;
    ARRAY_OF(const struct site *) frames;
    object_hits virtual_threads;
    _Atomic uint64_t cut_arrays;
    struct arena arena;
    bool out_of_memory;
};

/* Its id. It writes the record the first time, so `text` must last. */
uint64_t hprof_text(struct hprof_dump *dump, const char *text);

/* Readers expect texts, classes, traces and the heap in that order. The first two write texts. */
bool hprof_gather_classes(struct hprof_dump *dump, struct error *error);
bool hprof_gather_frames(struct hprof_dump *dump, struct error *error);
void hprof_write_class_list(struct hprof_dump *dump);
void hprof_write_traces(struct hprof_dump *dump);
void hprof_write_classes(struct hprof_dump *dump);
void hprof_write_roots(struct hprof_dump *dump);
bool hprof_write_objects(struct hprof_dump *dump, struct error *error);

static inline uint64_t hprof_id(const struct hprof_dump *dump, uint64_t object) {
    return object ? heap_map_address(&dump->scan->walk.map, object) : 0;
}
