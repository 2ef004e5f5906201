/* The tables that follow a method's bytecodes. Every index is of the method's own constant pool. */
#pragma once

#include "hotspot/view.h"

struct local_variable_row {
    uint16_t start_bci, length, name_index, signature_index;
    uint16_t generic_index; /* 0 if its type is not generic */
    uint16_t slot;
};

struct handler_row {
    uint16_t start_bci, end_bci, handler_bci;
    uint16_t class_index; /* 0 if it catches everything */
};

struct parameter_row {
    uint16_t name_index, access_flags;
};

enum method_annotations { ON_METHOD, ON_PARAMETERS, ON_TYPES, DEFAULT_VALUE, ANNOTATION_KINDS };

/* The rows are NULL where the method has no such table. */
struct method_tables {
    const struct local_variable_row *locals;
    const struct handler_row *handlers;
    const uint16_t *thrown; /* the classes of its checked exceptions */
    const struct parameter_row *parameters;
    uint16_t local_count, handler_count, thrown_count, parameter_count;
    uint16_t generic_index;                 /* 0 if it has no generic signature */
    uint64_t annotations[ANNOTATION_KINDS]; /* each an Array<u1>, or 0 */
    uint64_t stack_map;                     /* the same */
    uint16_t max_stack, max_locals;
    uint16_t argument_slots; /* with `this` */
};

/* False if they cannot be read. The rows are in the view's arena. */
bool method_tables_read(struct view *view, const struct java_method *method,
                        struct method_tables *tables);

struct local_name {
    const char *name, *signature;
};

/* Both are NULL unless the table has a variable in that slot at that bci. */
struct local_name method_local_at(struct view *view, const struct java_method *method,
                                  const struct method_tables *tables, unsigned slot, int bci);
