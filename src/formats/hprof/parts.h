/* What the files that write HPROF share. Objects and classes go by their addresses in the heap. */
#pragma once

#include "analysis/heap/class_inventory.h"
#include "analysis/heap/thread_inventory.h"
#include "formats/hprof/stream.h"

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

static inline uint8_t hprof_type(struct slot_type type) {
    static const char LETTERS[] = "ZCFDBSIJ";
    return type.letter == TYPE_REFERENCE ? TYPE_OBJECT
                                         : (uint8_t)(4 + strchr(LETTERS, type.letter) - LETTERS);
}

static inline unsigned hprof_type_size(struct slot_type type) {
    return type.letter == TYPE_REFERENCE ? HPROF_ID_BYTES : type.size;
}

/* Of all the fields of an instance. */
static inline uint32_t hprof_value_bytes(const struct listed_class *class) {
    return class->reference_count * HPROF_ID_BYTES + class->primitive_bytes;
}

struct hprof_dump {
    struct jvm_graph *scan;
    struct class_inventory inventory;
    struct thread_inventory threads;
    struct hprof_file file;
    struct hprof_buffer *buffer; /* of the calling thread */
    struct address_map texts;    /* those that were written, by their own address */
    struct address_map frames_by_site;
    ARRAY_OF(const struct site *) frames;
    _Atomic uint64_t cut_arrays;
    bool out_of_memory;
};

/* Its id. It writes the record the first time, so `text` must last. */
uint64_t hprof_text(struct hprof_dump *dump, const char *text);

/* Readers expect texts, classes, traces and the heap in that order. */
void hprof_write_class_texts(struct hprof_dump *dump);
void hprof_write_frame_texts(struct hprof_dump *dump);
void hprof_write_class_list(struct hprof_dump *dump);
void hprof_write_traces(struct hprof_dump *dump);
void hprof_write_classes(struct hprof_dump *dump);
void hprof_write_roots(struct hprof_dump *dump);
bool hprof_write_objects(struct hprof_dump *dump, struct error *error);
