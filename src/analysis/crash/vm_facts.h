/* What the VM itself knows of its crash. Zero is unknown. */
#pragma once

#include "hotspot/code/compilation.h"
#include "hotspot/errors/event_logs.h"
#include "hotspot/errors/vm_error.h"

/* The place in the heap whose header led to the fault. */
struct damaged_object {
    uint64_t address; /* 0 if there is none */
    uint64_t header[2];
    struct {
        struct range range; /* empty if it is not known. It may include `address` */
        const char *type;   /* "byte[32]" or "java.lang.String" */
        bool is_primitive_array;
    } neighbour;        /* the last intact object that begins before it */
    uint64_t spilled;   /* the bytes after the neighbour that repeat its last word */
    uint64_t last_word; /* of the neighbour */
};

struct vm_facts {
    struct vm_error error;
    struct compilation compilation; /* by the thread that crashed */
    struct damaged_object damage;
    event_logs events;

    uint64_t heap_used, heap_limit;
    uint64_t metaspace_limit, class_space_limit, direct_memory_limit; /* 0 if there is none */
    size_t thread_count;
    bool has_heap; /* our commands can read it, which they cannot in an hs_err file */
};
