/* A buffer over the target's memory that faults in no page. Each thread needs its own. */
#pragma once

#include "target/residency.h"

#define WINDOW_SIZE (128 * KIB)
#define LEAST_PAGE (4 * KIB)

/* Set the first two, and zero the rest. */
struct window {
    struct target *target;
    const struct residency *residency;
    struct span held;
    struct range run; /* of resident pages */
    size_t reach;     /* of the last read; it grows while the reads are close together */
    uint64_t reads;
    uint8_t *buffer;
};

#define AUTO_WINDOW __attribute__((cleanup(window_close)))
void window_close(struct window *window);

bool window_move(struct window *window, uint64_t address, size_t size);

/* NULL unless all of it is resident. It lasts until the next call. */
static inline const uint8_t *window_bytes(struct window *window, uint64_t address, size_t size) {
    uint64_t offset = address - window->held.address;
    if ((offset >= window->held.done || size > window->held.done - offset) &&
        !window_move(window, address, size))
        return NULL;
    return (const uint8_t *)window->held.buffer + (address - window->held.address);
}

static inline bool window_read(struct window *window, uint64_t address, void *copy, size_t size) {
    const uint8_t *bytes = window_bytes(window, address, size);
    if (bytes)
        memcpy(copy, bytes, size);
    return bytes != NULL;
}

/* 0 if it is not resident. */
static inline uint64_t window_word(struct window *window, uint64_t address) {
    uint64_t word = 0;
    window_read(window, address, &word, WORD);
    return word;
}

/* Makes the next read see what the target has now. */
static inline void window_forget(struct window *window) {
    window->held = (struct span){0};
}
