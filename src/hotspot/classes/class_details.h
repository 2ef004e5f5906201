/* All that the VM keeps of a class file. */
#pragma once

#include "hotspot/classes/fields.h"
#include "hotspot/classes/method_details.h"

/* A field or a record's component. */
struct variable_details {
    struct field_record record;
    const char *name, *signature; /* only of a field */
    byte_array annotations, type_annotations;
};

/* An array's `items` are NULL, and an index is 0, where the class has no such attribute. */
struct class_attributes {
    bool are_complete; /* else the JVM is of a kind in which we cannot find nests and records */
    uint16_t major_version, minor_version, source_file, nest_host;
    short_array inner_classes; /* four to a class */
    short_array enclosing_method, nest_members, permitted_subclasses;
    byte_array debug_extension, annotations, type_annotations;
    COPY_OF(struct variable_details) components;
};

struct class_details {
    const struct class_title *title, *super; /* `super` is NULL for Object */
    const struct constant_pool *pool;
    const struct class_title *const *interfaces;
    struct variable_details *fields; /* those that the VM injects come last */
    struct method_details *methods;
    size_t interface_count, field_count, method_count;
    struct class_attributes attributes; /* only from class_details_read_file */
};

/* The outline of a class that is not an array, with its methods in the VM's order. */
bool class_details_read(struct metadata_reader *reader, uint64_t klass,
                        struct class_details *details);

/* With all that goes into a class file, and only the members that came from one. */
bool class_details_read_file(struct metadata_reader *reader, uint64_t klass,
                             struct class_details *details);
