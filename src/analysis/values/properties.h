/* The system properties. */
#pragma once

#include "session/inspection.h"

/* Each is nearly always a String, whose text is then whole up to MAX_PROPERTY_BYTES. */
struct property {
    struct java_value key, value;
    size_t position; /* in the order of reading, which puts defaults last */
};

#define MAX_PROPERTY_BYTES (16 * MIB)

/* Sorted by key, with the defaults that nothing overrides. Free `items`. */
struct properties {
    ARRAY_OF(struct property) list;
};

/* The JVM must stand still. Damage fails, but leaves all that could be read. */
bool properties_read(const struct inspection *inspection, struct properties *properties,
                     struct error *error);

/* Spares the JVM a stop. False, with nothing left, if there is any doubt of the result. */
bool properties_read_unstopped(const struct inspection *inspection, struct properties *properties);
