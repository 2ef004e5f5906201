/* A bump allocator: many small objects that die together. A zeroed struct is an empty arena. */
#pragma once

#include <stddef.h>

struct arena {
    struct arena_block *blocks;
    char *next;
    size_t left, block_size;
    size_t size; /* of all blocks */
};

/* Zeroed memory, or NULL. */
void *arena_alloc(struct arena *arena, size_t size);
void *arena_array(struct arena *arena, size_t count, size_t size);
void *arena_copy(struct arena *arena, const void *source, size_t size);

/* These two never return NULL: without memory, the text says so. */
const char *arena_string(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Frees every allocation and leaves an empty arena. */
void arena_clear(struct arena *arena);
