/* One step up a made-up stack, by rules that the assembler has put in this program's .eh_frame. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fake_memory.h"
#include "native/cfi.h"
#include "own_modules.h"

/* DWARF's numbers. A callee must preserve KEPT and OTHER, and need not preserve SCRATCH. */
#ifdef __aarch64__
#define SP 31
#define FP 29
#define RETURN 30
#define KEPT 19
#define OTHER 20
#else
#define SP 7
#define FP 6
#define RETURN 16
#define KEPT 3
#define OTHER 12
#endif
#define SCRATCH 1

#define TEXT(...) #__VA_ARGS__ "\n"
#define LINE(...) TEXT(__VA_ARGS__)

/* Each four bytes have rules of their own. None of this is ever run. */
enum { ENTRY = 0, PUSHED = 4, FRAMED = 8, POPPED = 12, OUTERMOST = 16, SIGNAL = 20, BARE = 24 };
extern const char described[] __attribute__((visibility("hidden")));
// clang-format off
__asm__(".pushsection .text\n .balign 4\n described:\n .cfi_startproc\n"
        LINE(.cfi_def_cfa SP, 8; .cfi_offset RETURN, -8; .skip 4)
        LINE(.cfi_def_cfa_offset 32; .cfi_offset KEPT, -16; .skip 4)
        LINE(.cfi_def_cfa FP, 16; .skip 4)
        LINE(.cfi_def_cfa SP, 8; .skip 4)
        LINE(.cfi_undefined RETURN; .skip 4)
        ".cfi_endproc\n .cfi_startproc\n .cfi_signal_frame\n"
        LINE(.cfi_def_cfa SP, 32; .cfi_offset RETURN, -8; .cfi_offset SP, -24)
        LINE(.cfi_offset SCRATCH, -16; .skip 4)
        ".cfi_endproc\n .skip 4\n .popsection");
// clang-format on

#define STACK 0x5000
static const uint64_t WORDS[] = {100, 101, 102, 103, 104, 105};
static struct registers caller;

static enum step_result step_from(int offset, bool at_return_address, uint64_t fp) {
    struct fake_memory stack = {STACK, WORDS, sizeof WORDS};
    struct registers registers = {.pc = (uint64_t)(described + offset)};
    register_set(&registers, SP, STACK);
    register_set(&registers, KEPT, 1);
    register_set(&registers, OTHER, 2);
    register_set(&registers, SCRATCH, 3);
    if (fp)
        register_set(&registers, FP, fp);
    struct step step = {own.target.arch, &registers, at_return_address, fake_reader(&stack), 0};
    return cfi_step(&own.modules, &step, &caller);
}

static void expect_caller(uint64_t pc, uint64_t sp, uint64_t kept) {
    assert_int_equal(caller.pc, pc);
    assert_int_equal(register_get(&caller, SP), sp);
    assert_true(register_known(&caller, KEPT) && register_known(&caller, OTHER));
    assert_int_equal(register_get(&caller, KEPT), kept);
    assert_int_equal(register_get(&caller, OTHER), 2);
}

static void test_saved_registers_are_restored_and_scratch_ones_forgotten(void **state) {
    (void)state;
    assert_int_equal(step_from(PUSHED, false, 0), STEP_CALLER);
    expect_caller(103, STACK + 32, 102);
    assert_false(register_known(&caller, SCRATCH));
}

static void test_a_return_address_takes_the_rule_of_the_call_before_it(void **state) {
    (void)state;
    assert_int_equal(step_from(PUSHED, true, 0), STEP_CALLER);
    expect_caller(100, STACK + 8, 1);
}

static void test_a_frame_pointer_must_be_known_and_lead_to_the_stack(void **state) {
    (void)state;
    assert_int_equal(step_from(FRAMED, false, STACK + 32), STEP_CALLER);
    expect_caller(105, STACK + 48, 104);
    assert_int_equal(step_from(FRAMED, false, 0), STEP_UNREADABLE);
    assert_int_equal(step_from(FRAMED, false, STACK + 40), STEP_UNREADABLE);
}

static void test_a_slot_below_sp_has_been_popped_only_in_an_epilogue(void **state) {
    (void)state;
    assert_int_equal(step_from(POPPED, false, 0), STEP_CALLER);
    assert_int_equal(register_known(&caller, KEPT), own.target.arch->red_zone > 0);
    assert_int_equal(step_from(POPPED + 1, true, 0), STEP_CALLER);
    assert_false(register_known(&caller, KEPT));
}

static void test_a_signal_frame_restores_every_register(void **state) {
    (void)state;
    assert_int_equal(step_from(SIGNAL, false, 0), STEP_INTERRUPTED);
    expect_caller(103, 101, 1);
    assert_int_equal(register_get(&caller, SCRATCH), 102);
}

static void test_no_caller_differs_from_no_rule(void **state) {
    (void)state;
    assert_int_equal(step_from(OUTERMOST, false, 0), STEP_OUTERMOST);
    assert_int_equal(step_from(BARE, false, 0), STEP_NO_RULE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_saved_registers_are_restored_and_scratch_ones_forgotten),
        cmocka_unit_test(test_a_return_address_takes_the_rule_of_the_call_before_it),
        cmocka_unit_test(test_a_frame_pointer_must_be_known_and_lead_to_the_stack),
        cmocka_unit_test(test_a_slot_below_sp_has_been_popped_only_in_an_epilogue),
        cmocka_unit_test(test_a_signal_frame_restores_every_register),
        cmocka_unit_test(test_no_caller_differs_from_no_rule),
    };
    return cmocka_run_group_tests(tests, own_modules_begin, own_modules_end);
}
