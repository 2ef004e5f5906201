/* The locks that compiled code holds at a pc, according to its records. */
#pragma once

#include "hotspot/code/scope_values.h"

struct scope_monitor {
    struct scope_value owner;
    bool is_eliminated;
};

#define MAX_SCOPE_MONITORS 256

/* Those of a scope, oldest first. Returns how many, or SIZE_MAX if they cannot be read. */
size_t scope_monitors_read(struct view *view, const struct blob *blob, const struct scope *scope,
                           struct scope_monitor monitors[MAX_SCOPE_MONITORS]);
