/* Every Java thread's stack and every root, as a dump of the heap lists them. */
#pragma once

#include "analysis/heap/object_search.h"
#include "graph/jvm/roots.h"

/* Threads are numbered from 1, the unmounted virtual ones last. */
struct thread_inventory {
    struct jvm_graph *scan;
    object_hits virtual_threads;
};

/* It scans the heap, if the JVM has virtual threads. Clear it even if this fails. */
bool thread_inventory_read(struct jvm_graph *scan, struct thread_inventory *inventory,
                           struct error *error);
void thread_inventory_clear(struct thread_inventory *inventory);

/* The visits note what they cannot read in the scan's coverage. A stack lasts only for the call. */
typedef void listed_stack_visitor(void *context, uint32_t number, const struct thread_stack *stack);
void visit_listed_stacks(const struct thread_inventory *inventory, listed_stack_visitor *visit,
                         void *context);

/*
 * The strong roots, with those of unmounted threads. The class inventory has those of classes.
 * `number` is that of the root's thread, if it has one.
 */
typedef void listed_root_visitor(void *context, uint32_t number, const struct heap_root *root);
void visit_listed_roots(const struct thread_inventory *inventory, listed_root_visitor *visit,
                        void *context);
