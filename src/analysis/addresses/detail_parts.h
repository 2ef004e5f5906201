/* What the files that detail locations share. */
#pragma once

#include "analysis/addresses/location_details.h"

/* NULL without memory. */
static inline struct location_detail *new_detail(struct view *view, struct location *location) {
    struct location_detail *detail = arena_alloc(view->arena, sizeof *detail);
    location->detail = detail;
    return detail;
}

/* For those that are in the Java heap. False without memory. */
bool add_object_details(struct view *view, struct location *locations, size_t count);

/* Whether add_structure_details would look at it. */
bool may_be_in_structure(const struct view *view, const struct location *location);
