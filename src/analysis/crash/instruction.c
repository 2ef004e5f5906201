#include "analysis/crash/instruction.h"

#include "native/disassembler.h"

#define MOST_BYTES_SHOWN 8

/* Capstone lacks some of AVX-512, which glibc's string functions use. */
static const char *name_unknown(const uint8_t *code, size_t size, struct arena *arena) {
    const char *text = "the disassembler knows none that begins with";
    for (size_t i = 0; text && i < MIN(size, MOST_BYTES_SHOWN); i++)
        text = arena_printf(arena, "%s %02x", text, code[i]);
    return text;
}

struct faulting_instruction decode_faulting_instruction(const struct arch *arch,
                                                        const uint8_t *code, size_t size,
                                                        const struct registers *registers,
                                                        struct arena *arena) {
    struct error error = {0};
    AUTO_DISASSEMBLER struct disassembler *disassembler = disassembler_create(arch, &error);
    struct spelling spelled = disassembler
                                  ? disassembler_spell(disassembler, code, size, registers->pc)
                                  : (struct spelling){0};
    if (!disassembler)
        return (struct faulting_instruction){.unread = arena_string(arena, error.message)};
    if (!spelled.length)
        return (struct faulting_instruction){.unread =
                                                 size ? name_unknown(code, size, arena) : NULL};

    struct operands operands = {0};
    arch->read_operands(spelled, registers, &operands);
    struct faulting_instruction instruction = {
        .text = arena_printf(arena, "%s%s%s", spelled.mnemonic, *spelled.operands ? " " : "",
                             spelled.operands),
        .has_pointer = operands.pointer_count > 0,
        .is_return = operands.returns_by_stack,
        /* A copy has two. */
        .pointer = operands.pointers[operands.pointer_count > 1 &&
                                     !is_possible_address(operands.pointers[1])]};
    for (unsigned i = 0; i < operands.register_count; i++)
        if (register_known(registers, operands.registers[i].number))
            instruction.registers[instruction.register_count++] =
                (struct used_register){arena_string(arena, operands.registers[i].name),
                                       .value = registers->value[operands.registers[i].number]};
    return instruction;
}
