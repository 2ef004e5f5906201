/* What jhsdb's findpc knows of an address, and the classifier does not look for. */
#pragma once

#include "hotspot/gc/heap_summary.h"
#include "session/inspection.h"

/* At most one of the first four is set. What it points to is the inspection's. */
struct jhsdb_place {
    const char *thread_type;            /* a subclass of JavaThread */
    const char *pool_holder;            /* a ConstantPool begins there */
    const struct java_method *profiled; /* a MethodData does */
    const struct heap_summary *heap;
    const struct thread_stack *allocator; /* whose TLAB has it, or NULL */
    struct heap_space buffer;
    uint64_t buffer_hard_end;
};

/* This much needs no stop. */
bool has_jhsdb_place(struct inspection *inspection, uint64_t address);

/* `heap` is NULL if it could not be read. Only a still inspection finds a TLAB. */
struct jhsdb_place jhsdb_place_of(struct inspection *inspection, const struct heap_summary *heap,
                                  uint64_t address);
