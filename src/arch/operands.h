/* The registers and addresses that an instruction uses, from its operands as capstone spells them.
 */
#pragma once

#include "arch/registers.h"

#define MOST_OPERAND_REGISTERS 4

struct operands {
    struct {
        char name[4]; /* of the whole register */
        unsigned number;
    } registers[MOST_OPERAND_REGISTERS];
    unsigned register_count;
    uint64_t pointers[2]; /* where it reads, writes or jumps, if the registers tell */
    unsigned pointer_count;
    bool returns_by_stack; /* to the address at its one pointer */
};

/* Each register is listed once. */
void operands_add_register(struct operands *operands, const char *name, unsigned number);
void operands_add_pointer(struct operands *operands, uint64_t pointer);

struct spelling {
    unsigned length;                 /* 0 if capstone does not know the instruction */
    const char *mnemonic, *operands; /* valid until the next call */
};
