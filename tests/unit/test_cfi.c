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
#define NUMBERS(X) X(SP, 31) X(FP, 29) X(RETURN, 30) X(KEPT, 19) X(OTHER, 20) X(SCRATCH, 1)
#else
#define NUMBERS(X) X(SP, 7) X(FP, 6) X(RETURN, 16) X(KEPT, 3) X(OTHER, 12) X(SCRATCH, 1)
#endif
#define FOR_C(name, number) name = (number),
#define FOR_ASSEMBLER(name, number) ".set .L" #name ", " #number "\n"
enum { NUMBERS(FOR_C) };

/* Each stretch of four bytes has rules of its own. None of it is ever run. */
enum { ENTRY = 0, PUSHED = 4, FRAMED = 8, POPPED = 12, OUTERMOST = 16, SIGNAL = 20, BARE = 24 };
extern const char described[];
__asm__(NUMBERS(FOR_ASSEMBLER) ".pushsection .text\n .balign 4\n"
                               ".globl described\n .hidden described\n described:\n"
                               ".cfi_startproc\n .cfi_def_cfa .LSP, 8\n"
                               ".cfi_offset .LRETURN, -8\n .skip 4\n"
                               ".cfi_def_cfa_offset 32\n .cfi_offset .LKEPT, -16\n .skip 4\n"
                               ".cfi_def_cfa .LFP, 16\n .skip 4\n"
                               ".cfi_def_cfa .LSP, 8\n .skip 4\n"
                               ".cfi_undefined .LRETURN\n .skip 4\n .cfi_endproc\n"
                               ".cfi_startproc\n .cfi_signal_frame\n .cfi_def_cfa .LSP, 32\n"
                               ".cfi_offset .LRETURN, -8\n .cfi_offset .LSP, -24\n"
                               ".cfi_offset .LSCRATCH, -16\n .skip 4\n .cfi_endproc\n"
                               ".skip 4\n .popsection");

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
