/* How a JVM lays out its objects, for a source that does not record their sizes. */
#pragma once

#include <stdbool.h>

struct object_layout {
    unsigned header, array_header, reference, alignment; /* in bytes */
    bool fills_gaps;  /* a class's fields may lie between those of its superclass, as from JDK 15 */
    bool is_inferred; /* from the addresses; else it is only the usual one */
};
