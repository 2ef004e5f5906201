/* Shared by the x86_64 files. */
#pragma once

#include "arch/replay.h"
#include "arch/x86_64/decode.h"

/* DWARF numbers; r8 to r15 are 8 to 15. */
enum { X86_RAX, X86_RDX, X86_RCX, X86_RBX, X86_RSI, X86_RDI, X86_RBP, X86_RSP };

bool x86_decode_at(struct reader code, uint64_t pc, struct x86_instruction *instruction);
void x86_simulate(struct lookahead_machine *machine);
void x86_replay(struct replay *replay);
void x86_outline(const uint8_t *bytes, size_t size, uint64_t pc, struct outline *outline);
unsigned x86_leftover(struct reader memory, struct patch_site site);
void x86_read_operands(struct spelling instruction, const struct registers *registers,
                       struct operands *operands);
