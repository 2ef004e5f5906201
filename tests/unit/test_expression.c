/* The DWARF expressions of call frame information. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include <dwarf.h>

#include "arch/x86_64/x86_64.h"
#include "fake_memory.h"
#include "native/expression.h"

#define SP 0x7000

static bool evaluate(const Dwarf_Op *operations, size_t count, uint64_t pc, uint64_t *result) {
    uint64_t word = 0x1234;
    struct fake_memory stack = {SP, &word, sizeof word};
    struct registers registers = {.pc = pc};
    register_set(&registers, X86_RSP, SP);
    struct step step = {&ARCH_X86_64, &registers, false, fake_reader(&stack), 0};
    bool is_value;
    return expression_evaluate((struct expression){operations, count}, &step, 0, result, &is_value);
}

/* The linker's rule for a PLT entry, which has pushed a word from its eleventh byte on. */
static void test_plt_rule(void **state) {
    (void)state;
    static const Dwarf_Op RULE[] = {{.atom = DW_OP_breg7, .number = 8},
                                    {.atom = DW_OP_breg16},
                                    {.atom = DW_OP_lit15},
                                    {.atom = DW_OP_and},
                                    {.atom = DW_OP_lit11},
                                    {.atom = DW_OP_ge},
                                    {.atom = DW_OP_lit3},
                                    {.atom = DW_OP_shl},
                                    {.atom = DW_OP_plus}};
    uint64_t cfa;
    assert_true(evaluate(RULE, COUNT_OF(RULE), 0x1026, &cfa));
    assert_int_equal(cfa, SP + 8);
    assert_true(evaluate(RULE, COUNT_OF(RULE), 0x102b, &cfa));
    assert_int_equal(cfa, SP + 16);
}

static void test_what_is_unknown_fails(void **state) {
    (void)state;
    static const Dwarf_Op READABLE[] = {{.atom = DW_OP_breg7}, {.atom = DW_OP_deref}};
    static const Dwarf_Op FAILING[][2] = {
        {{.atom = DW_OP_breg7, .number = 8}, {.atom = DW_OP_deref}},
        {{.atom = DW_OP_breg6}, {.atom = DW_OP_nop}},
        {{.atom = DW_OP_lit1}, {.atom = DW_OP_plus}},
        {{.atom = DW_OP_lit1}, {.atom = DW_OP_skip}},
    };
    uint64_t result;
    assert_true(evaluate(READABLE, 2, 0, &result));
    assert_int_equal(result, 0x1234);
    for (size_t i = 0; i < COUNT_OF(FAILING); i++)
        assert_false(evaluate(FAILING[i], 2, 0, &result));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_plt_rule),
        cmocka_unit_test(test_what_is_unknown_fails),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
