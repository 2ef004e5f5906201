/* A source of target bytes, for code that must not know where they are kept. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct reader {
    /* Reads all `size` bytes or fails. */
    bool (*read)(void *context, uint64_t address, void *buffer, size_t size);
    void *context;
};

static inline bool reader_read(struct reader reader, uint64_t address, void *buffer, size_t size) {
    return reader.read(reader.context, address, buffer, size);
}

static inline bool reader_word(struct reader reader, uint64_t address, uint64_t *value) {
    return reader_read(reader, address, value, sizeof *value);
}
