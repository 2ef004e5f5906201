/* All that one Java object holds. */
#pragma once

#include "analysis/values/vm_members.h"
#include "hotspot/objects/object_fields.h"
#include "session/inspection.h"

#define MOST_ELEMENTS_SHOWN 1000000

struct member_value {
    const struct object_field *field; /* NULL for an element */
    struct java_value value;
    const struct value_tree *preview; /* may be NULL */
};

struct object_contents {
    struct java_value self;
    const struct value_tree *preview; /* may be NULL */
    uint64_t size, mark;
    const char *class_field; /* the header's name for the class pointer; NULL in a compact one */
    size_t static_count;     /* a Class begins with the static fields of the class it stands for */
    uint32_t first_index;    /* of the elements, which may end before the array does */
    ARRAY_OF(struct member_value) members;
    const char *doubt; /* why it may not be a sound object, or NULL */
};

/* Sets only `self`, `size` and `doubt`. */
bool check_object_begins(struct view *view, uint64_t address, bool is_quick,
                         struct object_contents *contents, struct error *error);

/* The JVM must stand still. Free `members.items` even if this fails. */
bool read_object_contents(struct inspection *inspection, uint64_t address, uint32_t first_index,
                          struct object_contents *contents, struct error *error);

/* What begins at an address: one of the two, and the other is zeroed. */
struct inspected {
    struct object_contents object;
    struct vm_structure structure;
    bool is_for_clhsdb; /* whose scripts expect no line that jhsdb does not print */
};
