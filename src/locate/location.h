/* What an address is. Strings are as in hotspot/descriptions.h. */
#pragma once

#include "unwind/dump.h"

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
    LOCATION_VM_STRUCTURE,    /* name of its type; range; part, which says whose it is, or NULL */
};

/* What lies at the very address, within the thing that the kind names. */
struct location_detail {
    struct java_value object; /* in the heap; its `bits` are 0 if there is none */
    uint64_t object_size;
    bool is_guess;
    /* A field such as "pkg.Class.name" or "Method::_code"; or NULL */
    const char *field;
    bool is_static, is_element;
    uint32_t index;
    struct java_value value;   /* of a Java field or an element; else its type is 0 */
    const struct frame *frame; /* in a stack; may be NULL */
    size_t frame_number;
    const char *remark; /* in place of those, such as "header" or "free space"; may be NULL */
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
    bool is_unchecked; /* native: its file could not be shown to be the one that was loaded */
    const struct location_detail *detail; /* of the last three kinds, if it was asked for */
};

struct symbol_address {
    uint64_t address;
    const char *module_path;
    uint64_t module_offset;
};
