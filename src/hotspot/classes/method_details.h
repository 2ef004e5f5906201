/* All that the VM keeps of a method. */
#pragma once

#include "hotspot/classes/bytecodes.h"
#include "hotspot/classes/method_tables.h"

struct line_row {
    uint16_t bci, line;
};

struct method_details {
    const struct java_method *method;
    const struct constant_pool *pool; /* every index here is of a suitable entry in it */
    uint16_t signature_index;
    bool is_overpass; /* the VM has made it up, to throw an error */
    uint64_t nmethod; /* or 0 */
    struct method_tables tables;

    /* These come with method_details_read_body. */
    struct bytecodes code;
    COPY_OF(struct line_row) lines;
    byte_array stack_map, annotations[ANNOTATION_KINDS];
};

/* `pool` is the method's own. */
void method_details_read(struct metadata_reader *reader, uint64_t address,
                         const struct constant_pool *pool, struct method_details *details);
void method_details_read_body(struct metadata_reader *reader, struct method_details *details);

/* Whether the verifier would need a stack map that the VM has not kept. */
bool method_lacks_stack_map(const struct method_details *details);

/*
 * For each instruction, the class that declares the field or method that it names. NULL where
 * there is none, where the class is not resolved, and for an inherited method.
 */
const struct class_title *const *method_member_holders(struct metadata_reader *reader,
                                                       const struct method_details *details);
