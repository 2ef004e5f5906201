/* Splits an x86_64 instruction into its fields. Registers are numbered as the processor does. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define X86_MAX_LENGTH 15
#define X86_NO_REGISTER 16

enum x86_map { X86_MAP_PLAIN, X86_MAP_0F, X86_MAP_0F38, X86_MAP_0F3A };

struct x86_instruction {
    unsigned length;
    unsigned map; /* an enum x86_map, or a later EVEX map */
    uint8_t opcode;
    bool wide;           /* REX.W */
    bool narrow;         /* the operand-size prefix */
    bool repeat;         /* the F3 prefix */
    unsigned reg;        /* ModRM.reg, or the register in the opcode */
    unsigned digit;      /* ModRM.reg as an opcode extension */
    unsigned vvvv;       /* VEX's extra register */
    unsigned rm;         /* the register operand, or X86_NO_REGISTER for a memory operand */
    unsigned base;       /* of a memory operand that is just base + displacement */
    bool is_pc_relative; /* its memory operand is at the next instruction + displacement */
    int64_t displacement, immediate;
};

bool x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction);
