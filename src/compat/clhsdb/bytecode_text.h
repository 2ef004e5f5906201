/* Bytecodes and constants, as jhsdb spells them. */
#pragma once

#include "base/writer.h"
#include "hotspot/classes/bytecodes.h"

void write_java_instruction(struct writer *out, const struct constant_pool *pool,
                            const struct java_instruction *instruction);

/* "int count" or "void wait(long)". */
void write_declaration(struct writer *out, struct member_name member);

void write_pool_string(struct writer *out, const struct pool_entry *entry);
