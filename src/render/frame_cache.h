/* A dump repeats a few frames many times, so a format renders each once and then copies it. */
#pragma once

#include "base/address_map.h"
#include "base/writer.h"
#include "unwind/dump.h"

/* Set `render`, and `color` if wanted, and zero the rest. A cache must not outlive its dump. */
struct frame_cache {
    /* Must not depend on the frame's sp. */
    void (*render)(struct writer *out, const struct frame *frame);
    bool color;
    struct address_map entries;
    size_t entry_count;
    struct arena arena;
    struct writer scratch;
};

#define AUTO_FRAME_CACHE __attribute__((cleanup(frame_cache_deinit)))
void frame_cache_deinit(struct frame_cache *cache);

void write_frame(struct writer *out, struct frame_cache *cache, const struct frame *frame);
