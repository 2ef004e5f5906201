/* The input is machine code. */
#include "arch/x86_64/decode.h"
#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct x86_instruction instruction, alone;
    if (!x86_decode(data, size, &instruction))
        return 0;
    assert(instruction.length >= 1 && instruction.length <= MIN(size, X86_MAX_LENGTH));
    assert(instruction.rm <= X86_NO_REGISTER && instruction.base <= X86_NO_REGISTER);

    /* An instruction needs all of its own bytes, and no others. */
    assert(!x86_decode(data, instruction.length - 1, &alone));
    assert(x86_decode(data, instruction.length, &alone));
    assert(alone.length == instruction.length && alone.opcode == instruction.opcode &&
           alone.displacement == instruction.displacement &&
           alone.immediate == instruction.immediate);
    return 0;
}
