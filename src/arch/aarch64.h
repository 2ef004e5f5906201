/* Shared by the AArch64 files. */
#pragma once

#include "arch/lookahead.h"

/* DWARF numbers, which are also those of instructions. In some of them, 31 means zero. */
enum { A64_FP = 29, A64_LR = 30, A64_SP = 31 };

#define A64_INSTRUCTION_SIZE 4

static inline uint32_t a64_field(uint32_t instruction, unsigned lowest, unsigned width) {
    return instruction >> lowest & ((1U << width) - 1);
}

static inline int64_t a64_signed_field(uint32_t instruction, unsigned lowest, unsigned width) {
    return sign_extend(a64_field(instruction, lowest, width), width);
}

static inline bool a64_fetch(struct reader code, uint64_t pc, uint32_t *instruction) {
    return pc % A64_INSTRUCTION_SIZE == 0 && reader_read(code, pc, instruction, sizeof(uint32_t));
}

void a64_simulate(struct lookahead_machine *machine);
