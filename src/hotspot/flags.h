/* The VM's flags, and the arguments that it was started with. */
#pragma once

#include "hotspot/layout/settings_layout.h"
#include "hotspot/view.h"

struct flag_value {
    const char *name;
    struct flag_type type; /* FLAG_UNKNOWN if the value cannot be read */
    uint64_t bits;         /* a signed number is extended */
    const char *text;      /* NULL for a null one */
    enum flag_origin origin;
    bool was_on_command_line;
};

struct flag_values {
    struct flag_value *items; /* in the view's arena, sorted by name */
    size_t count;
};

/* All, or only those whose origin is not the default. */
bool flags_read(struct view *view, bool only_changed, struct flag_values *flags,
                struct error *error);

struct vm_arguments {
    const char **items; /* in the view's arena; NULL for one that cannot be read */
    size_t count;
    size_t from_file; /* the first so many, which -XX:Flags gave */
};

/* The main class and what follows it are not among them. */
bool vm_arguments_read(struct view *view, struct vm_arguments *arguments, struct error *error);
