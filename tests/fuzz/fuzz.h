/* What the libFuzzer targets share. */
#pragma once

#undef NDEBUG
#include <assert.h>

#include "arch/registers.h"
#include "base/cursor.h"
#include "base/reader.h"
#include "base/util.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Some of the input, standing in for a target's memory. */
struct fuzz_memory {
    uint64_t address;
    struct cursor bytes;
};

static inline bool fuzz_memory_read(void *context, uint64_t address, void *buffer, size_t size) {
    const struct fuzz_memory *memory = context;
    struct cursor bytes = memory->bytes;
    cursor_take(&bytes, address - memory->address);
    const uint8_t *source = cursor_take(&bytes, size);
    if (source)
        memcpy(buffer, source, size);
    return source != NULL;
}

static inline struct reader fuzz_reader(struct fuzz_memory *memory) {
    return (struct reader){fuzz_memory_read, memory};
}

static inline struct range fuzz_range(const struct fuzz_memory *memory) {
    return (struct range){memory->address, memory->address + memory->bytes.left};
}

/* Each is known or not, as the input says, and points to its own word of `memory`. */
static inline struct registers fuzz_registers(struct cursor *input,
                                              const struct fuzz_memory *memory) {
    struct registers registers = {.known = (uint32_t)cursor_number(input, 4)};
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        registers.value[i] = memory->address + i * WORD;
    return registers;
}
