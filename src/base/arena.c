#include "base/arena.h"

#include <stdarg.h>

#include "base/util.h"

/* Most arenas stay small, and clearing a block touches all of it. */
#define FIRST_BLOCK_SIZE (8 * KIB)
#define BLOCK_SIZE (256 * KIB)
#define ALIGNMENT 16

static const char NO_MEMORY[] = "(out of memory)";

struct arena_block {
    struct arena_block *next;
    _Alignas(ALIGNMENT) char bytes[];
};

static char *add_block(struct arena *arena, size_t size) {
    struct arena_block *block = calloc(1, sizeof *block + size);
    if (!block)
        return NULL;
    block->next = arena->blocks;
    arena->blocks = block;
    arena->size += size;
    return block->bytes;
}

void *arena_alloc(struct arena *arena, size_t size) {
    if (size > SIZE_MAX / 2)
        return NULL;
    size = align_up(MAX(size, 1), ALIGNMENT);
    if (size > BLOCK_SIZE / 4)
        return add_block(arena, size);
    if (size > arena->left) {
        size_t block_size =
            MIN(MAX(2 * MAX(arena->block_size, size), FIRST_BLOCK_SIZE), BLOCK_SIZE);
        char *bytes = add_block(arena, block_size);
        if (!bytes)
            return NULL;
        arena->next = bytes;
        arena->left = arena->block_size = block_size;
    }
    void *result = arena->next;
    arena->next += size;
    arena->left -= size;
    return result;
}

void *arena_array(struct arena *arena, size_t count, size_t size) {
    size_t total;
    return __builtin_mul_overflow(count, size, &total) ? NULL : arena_alloc(arena, total);
}

void *arena_copy(struct arena *arena, const void *source, size_t size) {
    void *copy = arena_alloc(arena, size);
    return copy && size ? memcpy(copy, source, size) : copy;
}

const char *arena_string(struct arena *arena, const char *text) {
    const char *copy = arena_copy(arena, text, strlen(text) + 1);
    return copy ? copy : NO_MEMORY;
}

const char *arena_vprintf(struct arena *arena, const char *format, va_list arguments) {
    char *text;
    if (vasprintf(&text, format, arguments) < 0)
        return NO_MEMORY;
    const char *copy = arena_string(arena, text);
    free(text);
    return copy;
}

const char *arena_printf(struct arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *text = arena_vprintf(arena, format, arguments);
    va_end(arguments);
    return text;
}

/* Its room is the next power of two, so it is full just when its count is one. */
bool arena_grow(struct arena *arena, void *items_variable, size_t count, size_t item_size) {
    if (count & (count - 1))
        return true;
    void *items, *larger = arena_array(arena, count ? 2 * count : 1, item_size);
    memcpy(&items, items_variable, sizeof items);
    if (larger && count)
        memcpy(larger, items, count * item_size);
    if (larger)
        memcpy(items_variable, &larger, sizeof larger);
    return larger != NULL;
}

void arena_clear(struct arena *arena) {
    while (arena->blocks) {
        struct arena_block *block = arena->blocks;
        arena->blocks = block->next;
        free(block);
    }
    *arena = (struct arena){0};
}
