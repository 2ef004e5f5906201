/* The frame loop: one thread's stack, from its registers to its first frame. */
#pragma once

#include "native/cfi.h"
#include "unwind/capture.h"
#include "unwind/sites.h"

#define MAX_FRAMES_IN_STACK 2000000
#define MAX_FRAMES_IN_DUMP 20000000

enum reference_kind {
    REFERENCE_SURE,
    REFERENCE_GUESSED, /* nothing says whether the word is one */
    REFERENCE_HANDLES, /* no object, but a block of JNI's local references */
};

struct frame_reference {
    uint64_t bits;
    uint32_t frame;
    enum reference_kind kind : 8;
    bool is_narrow;
    bool is_current; /* see is_current_address */
};

/* Set `view` and the options, and zero the rest. */
struct walker {
    struct view *view;
    bool prefer_libunwind;
    bool reads_locks;
    bool reads_locals;     /* only if the view is still */
    bool reads_references; /* the same */
    size_t frames_walked;
    ARRAY_OF(struct frame_reference) references; /* of the last walk */
    ARRAY_OF(struct frame_lock) locks;           /* scratch */
    ARRAY_OF(struct frame) frames;               /* scratch */
    ARRAY_OF(struct frame_locals) locals;        /* scratch */
    uint8_t *window;                             /* scratch */
};

#define AUTO_WALKER __attribute__((cleanup(walker_deinit)))
void walker_deinit(struct walker *walker);

/*
 * Fills the frames of `stack` and how the walk ended. Returns whether another stop, or decoding
 * with the target held, might do better.
 */
bool walker_walk(struct walker *walker, const struct captured_thread *thread,
                 struct thread_stack *stack);

/* Leaves their frames and references in the walker's scratch. False if some cannot be read. */
bool walker_walk_frozen(struct walker *walker, const struct frozen_stack *frozen);

/* For an unmounted virtual thread, whose `java` is set. It reads the heap as it is now. */
void walker_walk_unmounted(struct walker *walker, struct thread_stack *stack);
