/* A bump allocator: many small objects that die together. A zeroed struct is an empty arena. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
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

/* These never return NULL: without memory, the text says so. */
const char *arena_string(struct arena *arena, const char *text);
const char *arena_printf(struct arena *arena, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));

/* A list that grows in an arena, and so needs no freeing. A zeroed one is empty. */
#define ARENA_LIST(type)                                                                           \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count;                                                                              \
    }

/* False without memory. A copy of a list must not be appended to. */
#define ARENA_APPEND(arena, list, item)                                                            \
    (arena_grow(arena, &(list)->items, (list)->count, sizeof(typeof(*(list)->items))) &&           \
     ((list)->items[(list)->count++] = (item), true))

bool arena_grow(struct arena *arena, void *items_variable, size_t count, size_t item_size);

/* Frees every allocation and leaves an empty arena. */
void arena_clear(struct arena *arena);
