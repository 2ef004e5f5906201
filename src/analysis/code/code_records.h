/* What the compiler noted of a pc: the Java frames that it stands for, and where their values are.
 */
#pragma once

#include "hotspot/classes/metadata.h"
#include "hotspot/classes/method_tables.h"
#include "hotspot/code/oop_maps.h"
#include "hotspot/code/scope_values.h"

struct titled_method {
    const struct java_method *method;
    const char *generic;              /* its generic signature, or NULL */
    const struct class_title *holder; /* NULL if that cannot be read */
    struct method_tables tables;
};

struct code_value {
    enum value_place place;
    const char *type_name;
    const char *name; /* of a local or a field, or NULL */
    union {
        struct frame_slot slot; /* in the frame or a register */
        uint64_t bits;          /* a constant, or an index in the record's `objects` */
    };
};

/* Of one that is VALUE_CONSTANT or VALUE_IN_CODE. A reference is not followed. */
struct java_value code_constant(const struct code_value *value);

typedef COPY_OF(struct code_value) code_values;

struct code_scope {
    const struct titled_method *title;
    int bci, line; /* the line is 0 if unknown */
    code_values locals, operands;
    code_values monitors; /* each an owner, and then the place of its lock */
};

/* One that the code never made. A merge is one of its members, as the code decides. */
struct code_object {
    const char *class_name; /* NULL for a merge, and if it cannot be read */
    bool is_merge;
    code_values members;
};

/* It is about the instruction that ends at `address`. */
struct code_record {
    uint64_t address;
    const struct code_scope *scopes; /* innermost first */
    size_t scope_count;              /* 0 if it cannot be decoded */
    COPY_OF(struct code_object) objects;
    bool lacks_values; /* they are damaged, or too many */
};

/* For the records of one nmethod. All that it gives is in the JVM's arena. */
struct record_reader {
    struct view *view;
    const struct blob *blob;
    struct address_map titles;
    size_t value_count;
};

#define AUTO_RECORD_READER __attribute__((cleanup(record_reader_deinit)))
void record_reader_deinit(struct record_reader *reader);

/* NULL without memory. */
const struct titled_method *titled_method_of(struct record_reader *reader,
                                             const struct java_method *method);

/* False without memory. */
bool code_record_read(struct record_reader *reader, uint64_t pc, struct code_record *record);
