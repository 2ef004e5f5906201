/* Finds the objects that the roots lead to. Its stack is a set of bits, and so is bounded. */
#pragma once

#include "graph/jvm/jvm_graph.h"

struct trace_request {
    bool is_strong; /* follow only what keeps an object alive, as soft references mostly do */
    uint64_t watched;
    /* For each reference to that object from another, if it is not 0. */
    void (*note_referrer)(void *context, const struct heap_object *referrer, uint64_t offset);
    void *context;
};

/* It adds to the scan's coverage. Clear `reached` even if this fails. */
bool trace_heap(struct jvm_graph *scan, const struct trace_request *request,
                struct mark_set *reached, struct error *error);

/* The mirror of the object's class, the first time that `seen` meets that class; else 0. */
typedef ARRAY_OF(bool) seen_classes;
uint64_t mirror_if_new(struct heap_walk *walk, seen_classes *seen, const struct class_shape *shape);
