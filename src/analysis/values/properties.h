/* The system properties, and the rest of what a JVM was told. */
#pragma once

#include "hotspot/flags.h"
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

/* A part is missing if it was not asked for, or could not be read. */
struct vm_settings {
    bool has_properties, has_flags, has_arguments;
    struct properties properties;
    struct flag_values flags; /* those that are not defaults */
    struct vm_arguments arguments;
};
