/* Spells instructions through capstone, in the syntax of the GNU assembler. */
#pragma once

#include "arch/arch.h"
#include "base/error.h"

#define AUTO_DISASSEMBLER __attribute__((cleanup(disassembler_destroy)))

struct disassembler *disassembler_create(const struct arch *arch, struct error *error);
void disassembler_destroy(struct disassembler **disassembler);

struct spelling disassembler_spell(struct disassembler *disassembler, const uint8_t *bytes,
                                   size_t size, uint64_t pc);
