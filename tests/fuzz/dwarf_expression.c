/* The input is the known registers and then the operations. It also serves as the memory. */
#include "fuzz.h"
#include "native/expression.h"

#define MAX_OPERATIONS 128

/* Mostly small, as register numbers and offsets are. */
static uint64_t take_operand(struct cursor *input) {
    uint8_t first = cursor_byte(input);
    return first == UINT8_MAX ? cursor_number(input, WORD) : first;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    struct cursor input = cursor_over(data, size);
    struct fuzz_memory memory = {.bytes = input};
    struct registers registers = fuzz_registers(&input, &memory);
    struct step step = {.arch = cursor_byte(&input) & 1 ? &ARCH_AARCH64 : &ARCH_X86_64,
                        .registers = &registers,
                        .memory = fuzz_reader(&memory)};
    Dwarf_Op operations[MAX_OPERATIONS];
    size_t count = 0;
    for (; count < MAX_OPERATIONS && input.left && !input.failed; count++) {
        operations[count] = (Dwarf_Op){.atom = cursor_byte(&input), .offset = count};
        operations[count].number = take_operand(&input);
        operations[count].number2 = take_operand(&input);
    }
    uint64_t result;
    bool is_value;
    bool evaluated =
        expression_evaluate((struct expression){operations, count}, &step, 64, &result, &is_value);
    assert(count || !evaluated);
    return 0;
}
