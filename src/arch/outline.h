/* What a listing needs to know of an instruction, whether or not a disassembler can spell it. */
#pragma once

#include "base/reader.h"
#include "base/util.h"

#define MAX_INSTRUCTION_BYTES 15

/* Pass the same one for consecutive instructions, and zero it where control may enter. */
struct outline {
    unsigned length;    /* 0 if it is not known */
    uint64_t reference; /* where it calls or jumps, or an address that it uses; else 0 */
    uint64_t literal;   /* where it loads a word from among the instructions; else 0 */

    /* A constant that several instructions build */
    bool is_building;
    unsigned built_register;
    uint64_t built_value;
};

/* An instruction of an nmethod, which the VM may have written over a longer one. */
struct patch_site {
    uint64_t pc;
    const uint8_t *bytes;
    const struct outline *outline;
    bool is_entry;
};
