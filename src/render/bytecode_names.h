/* The words of the JVM Specification for bytecodes and constants. */
#pragma once

#include "base/writer.h"
#include "hotspot/classes/bytecodes.h"

extern const char *const MNEMONICS[OP_BREAKPOINT];
extern const char *const POOL_TAG_NAMES[TAG_COUNT];

/* Of an Integer, a Float, a Long or a Double. */
void write_pool_number(struct writer *out, const struct pool_entry *entry);

/* From the operand of newarray. */
void write_element_type(struct writer *out, int64_t type);
