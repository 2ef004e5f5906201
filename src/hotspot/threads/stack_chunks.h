/* Copies of the frames that a virtual thread keeps in the heap. */
#pragma once

#include "hotspot/view.h"

/* Frames in a StackChunk object, from the newest up to `end`. */
struct frozen_chunk {
    struct span bytes; /* they begin with the two words below the newest frame */
    uint64_t end;
    bool has_narrow_oops;
    const struct frozen_chunk *older;
};

struct frozen_stack {
    const struct frozen_chunk *newest; /* NULL if nothing is frozen */
    bool is_damaged;
};

struct frozen_stack frozen_stack_read(struct view *view, uint64_t thread_object,
                                      struct arena *arena);

/* The frames of one StackChunk object alone. */
struct frozen_stack frozen_chunk_read(struct view *view, uint64_t chunk, struct arena *arena);

/* Whether an unmounted thread has taken along monitors that may not name it as their owner. */
bool may_have_frozen_lock_stack(struct view *view, uint64_t thread_object);
