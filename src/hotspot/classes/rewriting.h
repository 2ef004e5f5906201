/* What stood in a method before the VM rewrote it to run faster. */
#pragma once

#include "hotspot/classes/bytecodes.h"

/* These two give OP_BREAKPOINT if it cannot be told. */
unsigned opcode_under_breakpoint(struct view *view, const struct java_method *method, unsigned bci);
unsigned opcode_before_rewriting(struct view *view, uint8_t opcode, const char **name);

/* 0 until its class is linked. */
uint64_t pool_cache(struct metadata_reader *reader, uint64_t pool);

/* These two give 0 if it cannot be told. */
uint32_t pool_index_in_cache(struct view *view, uint64_t cache, enum operand_form form,
                             uint32_t index);
uint32_t pool_index_of_reference(struct view *view, uint64_t pool, uint32_t index);
