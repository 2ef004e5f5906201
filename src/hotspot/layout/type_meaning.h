/* How to read a value of one of the catalog's types. */
#pragma once

#include "hotspot/layout/catalog.h"

struct type_meaning {
    enum {
        MEANS_STRUCTURE,
        MEANS_PRIMITIVE,
        MEANS_SIGNED,
        MEANS_UNSIGNED,
        MEANS_POINTER,
        MEANS_REFERENCE,
        MEANS_HANDLE,
    } kind;
    bool is_inferred;    /* from its name, where the table describes only a structure */
    unsigned size;       /* of an integer: 1 to 8 */
    char primitive;      /* as in a Java signature */
    const char *pointee; /* may be NULL */
};

struct type_meaning type_meaning(const struct vmstructs *catalog, const char *name);
