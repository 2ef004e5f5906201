/* All the code that a JVM has generated, by name. Strings are as in hotspot/descriptions.h. */
#pragma once

#include "base/array.h"
#include "session/debuggee.h"

struct mapped_code {
    struct range range;
    const struct java_method *method; /* NULL for a stub or the interpreter */
    const char *name;                 /* of those */
};

/* No two overlap. A zeroed struct is empty; free `items` when done. */
typedef ARRAY_OF(struct mapped_code) code_map;

/* It needs no stop. What the entries point to lasts until the debuggee's next request. */
bool debuggee_map_code(struct debuggee *debuggee, code_map *map, struct error *error);
