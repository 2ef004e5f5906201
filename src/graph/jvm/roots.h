/* The references to Java objects from outside the heap. The JVM must stand still. */
#pragma once

#include "graph/jvm/heap_walk.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/inspection.h"

/*
 * The roots of at least that strength, but none of unmounted virtual threads, whose frames are in
 * the heap. Each thread's come together, after its ROOT_THREAD. Without `with_classes` it does not
 * go through the list of classes, which may be very long. Returns NULL, or else which roots could
 * not be read.
 */
const char *visit_jvm_roots(struct heap_walk *walk, enum strength weakest, bool with_classes,
                            root_visitor *visit, void *context);

/*
 * The same for frames in the heap, with a ROOT_THREAD for `thread_object` unless that is 0. The
 * roots' `thread` lasts only for the call. False if some could not be read.
 */
bool visit_frozen_roots(struct heap_walk *walk, const struct frozen_stack *frozen,
                        uint64_t thread_object, root_visitor *visit, void *context);
