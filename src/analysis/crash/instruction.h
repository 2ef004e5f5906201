/* The instruction that faulted, and the pointer that it followed. */
#pragma once

#include "arch/arch.h"
#include "base/arena.h"

struct used_register {
    const char *name;
    uint64_t value;
    const char *meaning; /* what it points to, to follow "is"; may be NULL */
};

struct faulting_instruction {
    const char *text;   /* NULL if it is not known */
    const char *unread; /* why not, if the fault is ours */
    struct used_register registers[MOST_OPERAND_REGISTERS];
    size_t register_count;
    /* The address in memory that it uses, worked out from those. It is not the kernel's word. */
    bool has_pointer;
    bool is_return; /* through the word at that address */
    uint64_t pointer;
};

/* Whether it is canonical with 48 bits, as all are unless a program asks the kernel for more. */
static inline bool is_possible_address(uint64_t address) {
    return (uint64_t)sign_extend(address, 48) == address || !(address >> 48);
}

/* `code` begins at `registers->pc`. The caller adds the meanings. */
struct faulting_instruction decode_faulting_instruction(const struct arch *arch,
                                                        const uint8_t *code, size_t size,
                                                        const struct registers *registers,
                                                        struct arena *arena);
