/* Where the fields and elements of a Java object lie. */
#pragma once

#include "hotspot/objects/objects.h"

struct object_field {
    const char *name, *signature;
    uint64_t holder; /* the class that declares it */
    uint32_t offset;
    bool is_static;
};

struct object_fields {
    const struct object_field *items; /* in the view's arena */
    size_t count;
};

/* These leave out what the VM has injected, and fail if a field cannot be read. */
bool instance_fields(struct view *view, uint64_t klass,
                     struct object_fields *fields); /* inherited first */
bool static_fields(struct view *view, uint64_t klass,
                   struct object_fields *fields); /* in its mirror */

/* The class whose static fields the object holds, or 0. */
uint64_t class_with_statics_in(struct view *view, uint64_t object);

/* Of an array class, as a signature begins; 0 if its name cannot be read. */
char element_type(struct view *view, uint64_t klass);

/* The bytes of the mark word and the class pointer. */
static inline unsigned object_header_size(const struct view *view) {
    return array_length_offset(view);
}
