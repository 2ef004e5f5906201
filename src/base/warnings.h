/* Things that the user should know although the work goes on. A zeroed struct is empty. */
#pragma once

#include "base/arena.h"
#include "base/array.h"

struct warnings {
    ARRAY_OF(const char *) all;
    size_t taken;
    struct arena arena;
};

/* A warning that was given before is dropped. */
void warnings_add(struct warnings *warnings, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* The oldest that was not yet taken, or NULL. */
const char *warnings_take(struct warnings *warnings);

void warnings_clear(struct warnings *warnings);
