/* Shared by the AArch64 files. */
#pragma once

#include "arch/replay.h"

/* DWARF numbers, which are also those of instructions. In some of them, 31 means zero. */
enum { A64_FP = 29, A64_LR = 30, A64_SP = 31 };

#define A64_INSTRUCTION_SIZE 4

static inline uint32_t a64_field(uint32_t instruction, unsigned lowest, unsigned width) {
    return instruction >> lowest & ((1U << width) - 1);
}

static inline int64_t a64_signed_field(uint32_t instruction, unsigned lowest, unsigned width) {
    return sign_extend(a64_field(instruction, lowest, width), width);
}

/* Where a field that counts instructions from `pc` leads. */
static inline uint64_t a64_relative(uint32_t instruction, uint64_t pc, unsigned lowest,
                                    unsigned width) {
    return pc + (uint64_t)a64_signed_field(instruction, lowest, width) * A64_INSTRUCTION_SIZE;
}

/* Of adr in bytes, and of adrp in pages. */
static inline uint64_t a64_address_offset(uint32_t instruction) {
    return (uint64_t)a64_signed_field(instruction, 5, 19) * 4 + a64_field(instruction, 29, 2);
}

static inline uint64_t a64_adrp_result(uint32_t instruction, uint64_t pc) {
    return align_down(pc, 4 * KIB) + a64_address_offset(instruction) * 4 * KIB;
}

static inline bool a64_fetch(struct reader code, uint64_t pc, uint32_t *instruction) {
    return pc % A64_INSTRUCTION_SIZE == 0 && reader_read(code, pc, instruction, sizeof(uint32_t));
}

void a64_simulate(struct lookahead_machine *machine);
void a64_replay(struct replay *replay);
void a64_outline(const uint8_t *bytes, size_t size, uint64_t pc, struct outline *outline);
void a64_read_operands(struct spelling instruction, const struct registers *registers,
                       struct operands *operands);
