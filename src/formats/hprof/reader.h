/*
 * Decodes HPROF 1.0 to 1.0.2, with ids of 4 or 8 bytes, from untrusted bytes in memory. A type is
 * the first letter of its signature, and 'L' for any reference.
 */
#pragma once

#include <endian.h>

#include "base/address_map.h"
#include "base/array.h"
#include "base/cursor.h"
#include "base/error.h"
#include "formats/hprof/format.h"

struct hprof_loaded_class {
    uint64_t id, name;
    uint32_t serial;
};

struct hprof_reader {
    const uint8_t *bytes;
    uint64_t size;
    unsigned id_size;
    ARRAY_OF(struct range) segments; /* the offsets of their entries */
    ARRAY_OF(struct hprof_loaded_class) classes;
    struct address_map texts, frames, traces; /* their records, by id or serial number */
    uint64_t skipped;                         /* bytes that are no record */
    bool is_truncated;
    bool has_more_dumps; /* than the first, which is the one that is read */
};

bool hprof_has_magic(const uint8_t *bytes, size_t size);

/* Lists the records. `name` is for messages. Close it even if this fails. */
bool hprof_open(struct hprof_reader *reader, const uint8_t *bytes, uint64_t size, const char *name,
                struct error *error);
void hprof_close(struct hprof_reader *reader);

static inline uint32_t hprof_u4(const uint8_t *at) {
    uint32_t value;
    memcpy(&value, at, sizeof value);
    return be32toh(value);
}

static inline uint64_t hprof_id(const struct hprof_reader *reader, const uint8_t *at) {
    uint64_t value;
    if (reader->id_size == 4)
        return hprof_u4(at);
    memcpy(&value, at, sizeof value);
    return be64toh(value);
}

/* A big-endian number of up to 8 bytes. */
uint64_t hprof_number(struct cursor *cursor, size_t size);

/* In the arena, or NULL if the file lacks it. */
const char *hprof_read_text(const struct hprof_reader *reader, uint64_t id, struct arena *arena);

struct hprof_frame_record {
    uint64_t method, source_file;
    uint32_t class_serial;
    int32_t line; /* positive if it is known */
};

bool hprof_read_frame(const struct hprof_reader *reader, uint64_t id,
                      struct hprof_frame_record *frame);

/* The ids of its frames, the innermost first. It is empty unless it is of that thread: the old
 * profiling agent gives a thread the trace at which it was made. */
struct cursor hprof_read_trace(const struct hprof_reader *reader, uint32_t serial, uint32_t thread);

/* A root, a class or an object. */
struct hprof_entry {
    enum hprof_tag tag;
    char type;      /* of an array's elements, else 0 */
    uint32_t count; /* of those, or of an instance's bytes */
    uint64_t id, class;
    const uint8_t *values, *end; /* for a root or a class, all that follows the id */
};

static inline bool hprof_is_object(enum hprof_tag tag) {
    return tag >= HPROF_CLASS && tag <= HPROF_PRIMITIVE_ARRAY;
}

/* For hprof_read_entry: the bytes after the id of a root or a class, or more than `rest` has. */
uint64_t hprof_rare_entry_size(const struct hprof_reader *reader, enum hprof_tag tag,
                               struct cursor rest);

/* False unless a whole one lies between `at` and `end`. */
__attribute__((always_inline)) static inline bool
hprof_read_entry(const struct hprof_reader *reader, const uint8_t *at, const uint8_t *end,
                 struct hprof_entry *entry) {
    uint64_t id = reader->id_size, left = (uint64_t)(end - at), head = 1 + id, size;
    if (left < head)
        return false;
    *entry = (struct hprof_entry){*at, .id = hprof_id(reader, at + 1)};
    const uint8_t *rest = at + head + 4; /* after the trace of its allocation */
    if (*at == HPROF_INSTANCE && left >= (head += 8 + id)) {
        entry->class = hprof_id(reader, rest);
        size = entry->count = hprof_u4(rest + id);
    } else if (*at == HPROF_OBJECT_ARRAY && left >= (head += 8 + id)) {
        entry->class = hprof_id(reader, rest + 4);
        entry->type = 'L';
        size = (entry->count = hprof_u4(rest)) * id;
    } else if (*at == HPROF_PRIMITIVE_ARRAY && left >= (head += 9)) {
        if (rest[4] < 4 || rest[4] >= sizeof HPROF_TYPES - 1)
            return false;
        entry->type = HPROF_TYPES[rest[4]];
        size = (uint64_t)(entry->count = hprof_u4(rest)) << rest[4] % 4;
    } else if (left >= head) {
        size = hprof_rare_entry_size(reader, *at, cursor_over(at + head, left - head));
    } else {
        return false;
    }
    if (size > left - head)
        return false;
    entry->values = at + head;
    entry->end = entry->values + size;
    return true;
}

struct hprof_class_record {
    uint64_t super, loader, signers, protection_domain;
    uint32_t static_count, field_count;
    struct cursor statics, fields; /* for hprof_next_field */
};

/* `rest` begins after the id, and is left after the entry, or failed. */
struct hprof_class_record hprof_read_class(const struct hprof_reader *reader, struct cursor *rest);

struct hprof_field_record {
    uint64_t name, value; /* only a static one has a value */
    char type;
};

struct hprof_field_record hprof_next_field(const struct hprof_reader *reader, struct cursor *fields,
                                           bool is_static);
