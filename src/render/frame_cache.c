#include "render/frame_cache.h"

/* Bounds the memory that a dump without repetition can take. */
#define MAX_ENTRIES 32768

struct rendered_frame {
    struct frame frame;
    size_t size;
    char text[];
};

static unsigned flags_of(const struct frame *frame) {
    return (frame->guessed ? 1U : 0) | (frame->approximate ? 2U : 0) |
           (frame->deoptimized ? 4U : 0);
}

static void forget_all(struct frame_cache *cache) {
    address_map_clear(&cache->entries);
    arena_clear(&cache->arena);
    cache->entry_count = 0;
}

static void remember(struct frame_cache *cache, uint64_t key, const struct frame *frame) {
    if (cache->entry_count == MAX_ENTRIES)
        forget_all(cache);
    struct rendered_frame *entry = arena_alloc(&cache->arena, sizeof *entry + cache->scratch.size);
    if (!entry)
        return;
    entry->frame = *frame;
    entry->size = cache->scratch.size;
    if (entry->size)
        memcpy(entry->text, cache->scratch.bytes, entry->size);
    if (address_map_put(&cache->entries, key, entry))
        cache->entry_count++;
}

void write_frame(struct writer *out, struct frame_cache *cache, const struct frame *frame) {
    uint64_t key = (uintptr_t)frame->site ^ frame->pc << 24 ^ flags_of(frame);
    const struct rendered_frame *entry = address_map_get(&cache->entries, key);
    if (entry && entry->frame.site == frame->site && entry->frame.pc == frame->pc &&
        flags_of(&entry->frame) == flags_of(frame)) {
        write_bytes(out, entry->text, entry->size);
        return;
    }
    cache->scratch.size = 0;
    cache->scratch.color = cache->color;
    cache->render(&cache->scratch, frame);
    out->out_of_memory |= cache->scratch.out_of_memory;
    write_bytes(out, cache->scratch.bytes, cache->scratch.size);
    if (!entry)
        remember(cache, key, frame);
}

void frame_cache_deinit(struct frame_cache *cache) {
    forget_all(cache);
    writer_deinit(&cache->scratch);
}
