/* How objects refer to classes and to each other, worked out from the threads' own objects. */
#pragma once

#include "hotspot/recovery/shapes.h"

enum pointer_form { POINTER_WIDE, POINTER_NARROW, POINTER_IN_MARK };

struct pointer_coding {
    enum pointer_form form;
    uint64_t base, shift;
};

struct object_coding {
    struct pointer_coding classes, references;
    uint64_t object_class, mirror_class, string_class, thread_class, holder_class;
    uint64_t mirror_class_offset;
};

/* True only if a coding leads from the threads to their classes and to their names' characters. */
bool find_object_coding(struct view *view, const struct survey *survey,
                        struct object_coding *coding);
