/* A frame's registers, numbered as DWARF numbers them. Going up a stack, fewer are known. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#define MAX_REGISTERS 32

struct registers {
    uint64_t pc;
    uint64_t value[MAX_REGISTERS];
    uint32_t known; /* a bit for each of `value` */
};

static inline bool register_known(const struct registers *registers, unsigned number) {
    return number < MAX_REGISTERS && (registers->known >> number & 1);
}

/* 0 if it is not known. */
static inline uint64_t register_get(const struct registers *registers, unsigned number) {
    return register_known(registers, number) ? registers->value[number] : 0;
}

static inline void register_set(struct registers *registers, unsigned number, uint64_t value) {
    registers->value[number] = value;
    registers->known |= 1U << number;
}

static inline void register_forget(struct registers *registers, unsigned number) {
    registers->known &= ~(1U << number);
}
