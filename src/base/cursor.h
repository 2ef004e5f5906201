/*
 * A bounded reader of untrusted bytes. Reading past the end yields zeros and sets `failed`, which
 * stays set, so a decoder checks once after a group of reads.
 */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

struct cursor {
    const uint8_t *next;
    size_t left;
    bool failed;
};

static inline struct cursor cursor_over(const void *bytes, size_t size) {
    return (struct cursor){.next = bytes, .left = size};
}

/* The next `size` bytes, or NULL. */
static inline const uint8_t *cursor_take(struct cursor *cursor, size_t size) {
    if (cursor->failed || size > cursor->left) {
        cursor->failed = true;
        return NULL;
    }
    const uint8_t *bytes = cursor->next;
    if (size) {
        cursor->next += size;
        cursor->left -= size;
    }
    return bytes;
}

/* A little-endian unsigned number of `size` bytes, at most 8. */
static inline uint64_t cursor_number(struct cursor *cursor, size_t size) {
    uint64_t value = 0;
    const uint8_t *bytes = cursor_take(cursor, size);
    if (bytes)
        memcpy(&value, bytes, size);
    return value;
}

static inline uint8_t cursor_byte(struct cursor *cursor) {
    return (uint8_t)cursor_number(cursor, 1);
}
