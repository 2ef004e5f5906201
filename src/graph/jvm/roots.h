/* The references to Java objects from outside the heap. The JVM must stand still. */
#pragma once

#include "hotspot/threads/virtual_threads.h"
#include "session/inspection.h"

enum root_kind {
    ROOT_THREAD,     /* a Thread object */
    ROOT_JAVA_FRAME, /* a variable, a temporary or a lock of a frame */
    ROOT_JNI_LOCAL,
    ROOT_JNI_GLOBAL,
    ROOT_CLASS, /* the mirror of a class that can never be unloaded */
    ROOT_VM,    /* anything else that the VM keeps alive */
    ROOT_WEAK,  /* what it knows of but would let go, such as the mirror of any other class */
};

struct heap_root {
    uint64_t object; /* where it is now */
    enum root_kind kind;
    const char *holder;                /* such as "VM Global"; may be NULL */
    const struct thread_stack *thread; /* of the first three kinds, with its frames */
    size_t frame;  /* the index among those, of a ROOT_JAVA_FRAME; else SIZE_MAX */
    bool is_guess; /* a word that looks like a reference, where nothing says which are */
};

/* False ends the visit. */
typedef bool root_visitor(void *context, const struct heap_root *root);

/*
 * Every root, some perhaps several times, but none of unmounted virtual threads. Each thread's come
 * together, after its ROOT_THREAD. Returns NULL, or else which roots could not be read.
 */
const char *visit_roots(struct inspection *inspection, root_visitor *visit, void *context);

/* The same without the weak ones and those of classes, of which there may be very many. */
const char *visit_dumped_roots(struct inspection *inspection, root_visitor *visit, void *context);

/*
 * The same for frames in the heap, with a ROOT_THREAD for `thread_object` unless that is 0. The
 * roots' `thread` lasts only for the call. False if some could not be read.
 */
bool visit_frozen_roots(struct inspection *inspection, const struct frozen_stack *frozen,
                        uint64_t thread_object, root_visitor *visit, void *context);
