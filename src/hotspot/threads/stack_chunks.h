/* Copies of the frames that a virtual thread keeps in the heap. */
#pragma once

#include "hotspot/view.h"

/* Frames in a StackChunk object, from `sp` up to `end`. */
struct frozen_chunk {
    struct span bytes; /* from at least two words below the newest frame, to the chunk's end */
    uint64_t sp, end;
    uint64_t pc; /* the chunk's own note of the newest frame's */
    bool has_narrow_oops, is_seen_by_gc;
    bool is_empty; /* when it was copied */
    const struct frozen_chunk *older;
};

struct frozen_stack {
    const struct frozen_chunk *newest; /* NULL if nothing is frozen */
    bool is_damaged;

    /* Only of a mounted thread */
    const struct frozen_chunk
        *tail;      /* even if empty, and with what a thaw has just left below sp */
    uint64_t entry; /* the carrier's innermost ContinuationEntry, or 0 */
};

struct frozen_stack frozen_stack_read(struct view *view, uint64_t thread_object,
                                      struct arena *arena);

/* The same for a thread that `carrier` runs. It can be read during a collection. */
struct frozen_stack mounted_stack_read(struct view *view, const struct java_thread *carrier,
                                       uint64_t thread_object, struct arena *arena);

/* The frames of one StackChunk object alone. */
struct frozen_stack frozen_chunk_read(struct view *view, uint64_t chunk, struct arena *arena);

/* Whether an unmounted thread has taken along monitors that may not name it as their owner. */
bool may_have_frozen_lock_stack(struct view *view, uint64_t thread_object);
