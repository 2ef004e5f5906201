/* What the files that detail locations share. */
#pragma once

#include "inspect/location_details.h"

/* NULL without memory. */
static inline struct location_detail *new_detail(struct jvm *jvm, struct location *location) {
    struct location_detail *detail = arena_alloc(&jvm->arena, sizeof *detail);
    location->detail = detail;
    return detail;
}

/* For those that are in the Java heap. False without memory. */
bool add_object_details(struct jvm *jvm, struct location *locations, size_t count);

/* Whether add_structure_details would look at it. */
bool may_be_in_structure(const struct jvm *jvm, const struct location *location);
