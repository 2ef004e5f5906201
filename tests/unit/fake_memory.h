/* Bytes at an address, for decoders that are given hand-made or corrupt input. */
#pragma once

#include "base/reader.h"
#include "base/util.h"

struct fake_memory {
    uint64_t address;
    const void *bytes;
    size_t size;
};

static inline bool read_fake(void *context, uint64_t address, void *buffer, size_t size) {
    const struct fake_memory *memory = context;
    uint64_t offset = address - memory->address;
    if (offset > memory->size || size > memory->size - offset)
        return false;
    memcpy(buffer, (const char *)memory->bytes + offset, size);
    return true;
}

static inline struct reader fake_reader(struct fake_memory *memory) {
    return (struct reader){read_fake, memory};
}
