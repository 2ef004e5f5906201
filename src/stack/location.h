/* What an address is. Strings are as in hotspot/descriptions.h. */
#pragma once

#include "stack/dump.h"

/* Each comment names the members of struct location that are set. */
enum location_kind {
    LOCATION_UNKNOWN,         /* note, which may be NULL */
    LOCATION_NMETHOD_CODE,    /* blob; sites and approximate; part, for its stubs and handlers */
    LOCATION_NMETHOD_DATA,    /* blob; part: "header", "relocations", "constants", "data", ... */
    LOCATION_INTERPRETER,     /* name and range of the codelet; bytecode, which may be -1 */
    LOCATION_STUB,            /* name and range of the stub; blob; part, if outside the code */
    LOCATION_FREE_CODE_CACHE, /* nothing */
    LOCATION_NATIVE,          /* module_path; one site */
    LOCATION_METHOD,          /* method */
    LOCATION_KLASS,           /* name: "java/lang/String" */
    LOCATION_JAVA_THREAD,     /* thread */
    LOCATION_THREAD_STACK,    /* thread; range */
    LOCATION_JAVA_HEAP,       /* range */
};

struct location {
    uint64_t address;
    uint64_t signature; /* the further bits that it was given with, as a signed return address */
    enum location_kind kind;
    const char *name, *part, *note, *module_path;
    struct range range;
    int bytecode;
    const struct blob_info *blob;
    const struct java_method *method;
    const struct thread_stack *thread; /* without frames */
    const struct site *sites;          /* the inline chain, innermost first; may be empty */
    size_t site_count;
    bool approximate;
};

struct symbol_address {
    uint64_t address;
    const char *module_path;
    uint64_t module_offset;
};
