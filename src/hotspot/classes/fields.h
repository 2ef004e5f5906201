/* The fields of Java classes. */
#pragma once

#include "hotspot/classes/classes.h"

struct field_record {
    uint32_t offset;       /* in the object, or if it is static in its class's mirror */
    uint32_t access_flags; /* as in a class file */
    /* In the class's constant pool. The last two are 0 if there is none. */
    uint32_t name_index, signature_index, constant_index, generic_index;
    bool is_flat;     /* it holds the fields of a value object, and no reference to it */
    bool is_injected; /* the VM has added it, and its indices are of the VM's own symbols */
};

struct field_reader {
    struct view *view;
    uint64_t pool;
    struct stream stream, generics; /* `stream.failed` tells damage from the end */
    uint32_t declared, count, done;
};

/* Those of the class itself, in the order of its class file, and then the injected ones. */
struct field_reader fields_open(struct view *view, uint64_t klass);
bool fields_next(struct field_reader *reader, struct field_record *field);

/* NULL for an injected field, and for one that cannot be read. */
const char *field_name(const struct field_reader *reader, const struct field_record *field);
const char *field_signature(const struct field_reader *reader, const struct field_record *field);

struct java_field {
    uint32_t offset; /* 0 if there is no such field */
    char type;       /* the first letter of its signature */
};

static inline uint8_t primitive_size(char type) {
    return strchr("JD", type) ? 8 : strchr("IF", type) ? 4 : strchr("SC", type) ? 2 : 1;
}

/* A field that the class itself declares. */
struct java_field class_field(struct view *view, uint64_t klass, const char *name);

/*
 * One of the JDK's fields, which the class declares or inherits. An application's field of the same
 * name does not hide it. It is cached by the address of `name`, which must be constant.
 */
struct java_field class_field_inherited(struct view *view, uint64_t klass, const char *name);

/* One that the VM has added, by its position among those. Its offset is 0 if there is none. */
struct field_record class_injected_field(struct view *view, uint64_t klass, unsigned position);
