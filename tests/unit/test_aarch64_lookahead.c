/* The caller is found from every instruction of code whose stack is known by construction. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "arch/aarch64/aarch64.h"
#include "fake_memory.h"

#define CODE 0x10000
#define STACK 0x20000
#define RETURN_ADDRESS 0xca11e4
#define SIGNATURE_MASK 0x007f000000000000
#define SIGNED_RETURN_ADDRESS (RETURN_ADDRESS | 0x0035000000000000)
#define CALLER_FP 0xf4a3e0
#define OTHER 0x0bad
#define NEVER_RUNS UINT64_MAX

enum record { IN_REGISTERS, ON_STACK };

/* The stack as it is before the instruction runs: its depth, and where the caller's fp and pc are.
 */
static const struct {
    uint32_t instruction;
    uint64_t depth;
    enum record record;
} METHOD[] = {
    {0xd14053e9, 0, IN_REGISTERS},      /* sub x9, sp, #0x14000 */
    {0xf900013f, 0, IN_REGISTERS},      /* str xzr, [x9] */
    {0xd503231f, 0, IN_REGISTERS},      /* paciaz */
    {0xd100c3ff, 0, IN_REGISTERS},      /* sub sp, sp, #48 */
    {0xa9027bfd, 48, IN_REGISTERS},     /* stp x29, x30, [sp, #32] */
    {0x9b027c3d, 48, ON_STACK},         /* mul x29, x1, x2 */
    {0xa9bf27ff, 48, ON_STACK},         /* stp xzr, x9, [sp, #-16]! */
    {0xd63f0100, 64, ON_STACK},         /* blr x8 */
    {0x910043ff, 64, ON_STACK},         /* add sp, sp, #16 */
    {0xadbf07e0, 48, ON_STACK},         /* stp q0, q1, [sp, #-32]! */
    {0x0cdf2fe0, 80, ON_STACK},         /* ld1 {v0.1d-v3.1d}, [sp], #32 */
    {0xd14007ff, 48, ON_STACK},         /* sub sp, sp, #4096 */
    {0x914007ff, 4144, ON_STACK},       /* add sp, sp, #4096 */
    {0xfc1f0fe0, 48, ON_STACK},         /* str d0, [sp, #-16]! */
    {0xf84107e0, 64, ON_STACK},         /* ldr x0, [sp], #16 */
    {0xeb2163ff, 48, ON_STACK},         /* cmp sp, x1 */
    {0xf240081f, 48, ON_STACK},         /* tst x0, #7 */
    {0xb4000040, 48, ON_STACK},         /* cbz x0, over the next */
    {0xd4200000, NEVER_RUNS, ON_STACK}, /* brk */
    {0xa9427bfd, 48, ON_STACK},         /* ldp x29, x30, [sp, #32] */
    {0x9100c3ff, 48, IN_REGISTERS},     /* add sp, sp, #48 */
    {0xd65f0bff, 0, IN_REGISTERS},      /* retaa */
};

static bool accept_any(void *context, enum lookahead_exit exit, struct registers *caller) {
    (void)context, (void)exit, (void)caller;
    return true;
}

static struct lookahead query_of(struct fake_memory *code, struct fake_memory *stack) {
    return (struct lookahead){.arch = &ARCH_AARCH64,
                              .code = fake_reader(code),
                              .stack = fake_reader(stack),
                              .bounds = {CODE, CODE + code->size},
                              .signature_mask = SIGNATURE_MASK,
                              .max_steps = 100,
                              .exits = EXITS_CERTAIN | EXITS_TAIL_CALLING,
                              .accept = accept_any};
}

static bool find_caller(struct fake_memory code, size_t index, uint64_t depth, enum record record,
                        struct registers *caller) {
    const uint64_t callers[] = {CALLER_FP, SIGNED_RETURN_ADDRESS}, others[] = {OTHER, OTHER};
    const uint64_t *registers = record == IN_REGISTERS ? callers : others;
    struct fake_memory stack = {STACK - 2 * WORD, record == ON_STACK ? callers : others, 2 * WORD};
    struct lookahead query = query_of(&code, &stack);
    struct registers start = {.pc = CODE + index * A64_INSTRUCTION_SIZE};
    register_set(&start, A64_SP, STACK - depth);
    register_set(&start, A64_FP, registers[0]);
    register_set(&start, A64_LR, registers[1]);
    return lookahead_find_caller(&query, &start, caller);
}

static void test_every_position_of_a_method(void **state) {
    (void)state;
    uint32_t words[COUNT_OF(METHOD)];
    struct fake_memory code = {CODE, words, sizeof words};
    for (size_t i = 0; i < COUNT_OF(METHOD); i++)
        words[i] = METHOD[i].instruction;
    for (size_t i = 0; i < COUNT_OF(METHOD); i++) {
        struct registers caller;
        bool found = find_caller(code, i, METHOD[i].depth, METHOD[i].record, &caller);
        assert_int_equal(found, METHOD[i].depth != NEVER_RUNS);
        if (!found)
            continue;
        assert_int_equal(caller.pc, RETURN_ADDRESS);
        assert_int_equal(register_get(&caller, A64_SP), STACK);
        assert_int_equal(register_get(&caller, A64_FP), CALLER_FP);
    }
}

static void test_no_caller_is_made_up(void **state) {
    (void)state;
    static const uint32_t UNKNOWABLE[][2] = {
        {0x14000000, 0xd65f03c0}, /* an endless loop */
        {0x8b2063ff, 0xd65f03c0}, /* add sp, sp, x0; ret */
        {0x043f57df, 0xd65f03c0}, /* addvl sp, sp, #-2; ret */
        {0x94000100, 0xd65f03c0}, /* a call, which overwrites lr; ret */
        {0x9e66001e, 0xd65f03c0}, /* fmov x30, d0; ret */
        {0xa9bf7bfd, 0x14000100}, /* a jump out that leaves its frame in place */
    };
    for (size_t i = 0; i < COUNT_OF(UNKNOWABLE); i++) {
        struct registers caller;
        assert_false(find_caller((struct fake_memory){CODE, UNKNOWABLE[i], sizeof UNKNOWABLE[i]}, 0,
                                 0, IN_REGISTERS, &caller));
    }
}

static void test_results_in_x0(void **state) {
    (void)state;
    static const struct {
        uint32_t instruction;
        uint64_t x0; /* when x0 and x1 were both 0x1234; 0 if it becomes unknown */
    } CASES[] = {
        {0x927cec20, 0x1230},             /* and x0, x1, #-16 */
        {0xb200f3e0, 0x5555555555555555}, /* mov x0, a repeating mask */
        {0x32181fe0, 0xff00},             /* mov w0, a rotated mask */
        {0x928003e0, (uint64_t)-32},      /* mov x0, #-32 */
        {0x128003e0, 0xffffffe0},         /* mov w0, #-32 */
        {0xf2c00020, 0x100001234},        /* movk x0, #1, lsl 32 */
        {0xcb010c20, (uint64_t)-0x7f6c},  /* sub x0, x1, x1, lsl 3 */
        {0x8b210c20, 0x13d4},             /* add x0, x1, w1, uxtb 3 */
        {0x10ffffe0, CODE - 4},           /* adr x0, .-4 */
        {0xfa410020, 0x1234},             /* ccmp x1, x1, #0, eq */
        {0xf9800020, 0x1234},             /* prfm pldl1keep, [x1] */
        {0x9e670020, 0x1234},             /* fmov d0, x1 */
        {0xc8a0fc22, 0},                  /* casl x0, x2, [x1] */
        {0xc8007c22, 0},                  /* stxr w0, x2, [x1] */
        {0xf8220020, 0},                  /* ldadd x2, x0, [x1] */
        {0x4e083c00, 0},                  /* umov x0, v0.d[0] */
        {0xd53bd040, 0},                  /* mrs x0, tpidr_el0 */
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct fake_memory code = {CODE, &CASES[i].instruction, A64_INSTRUCTION_SIZE}, stack = {0};
        struct lookahead query = query_of(&code, &stack);
        struct lookahead_machine machine = {.query = &query, .registers.pc = CODE};
        register_set(&machine.registers, 0, 0x1234);
        register_set(&machine.registers, 1, 0x1234);
        a64_simulate(&machine);
        assert_int_equal(machine.flow, FLOW_NEXT);
        assert_int_equal(register_get(&machine.registers, 0), CASES[i].x0);
    }
}

static void test_a_call_is_followed_through_a_trampoline(void **state) {
    (void)state;
    /* bl .+8; nop; ldr x8, .+8; br x8; the address */
    static const uint32_t WORDS[] = {0x94000002, 0xd503201f, 0x58000048, 0xd61f0100, 0xca11ee, 0};
    struct fake_memory code = {CODE, WORDS, sizeof WORDS};
    uint64_t target;
    assert_true(ARCH_AARCH64.follows_call(fake_reader(&code), CODE + 4, &target));
    assert_int_equal(target, 0xca11ee);
    assert_false(ARCH_AARCH64.follows_call(fake_reader(&code), CODE + 8, &target));
}

static void test_every_position_of_the_plt(void **state) {
    (void)state;
    static const struct {
        uint32_t instruction;
        uint64_t depth;
    } PLT[] = {
        {0xd503245f, 0},  /* bti c */
        {0xa9bf7bf0, 0},  /* stp x16, x30, [sp, #-16]! */
        {0x900000f0, 16}, /* adrp x16 */
        {0xf947fe11, 16}, /* ldr x17, [x16, #n] */
        {0x913fe210, 16}, /* add x16, x16, #n */
        {0xd61f0220, 16}, /* br x17 */
        {0xd503201f, NEVER_RUNS}, {0x90000110, 0}, {0xf9400211, 0},
        {0x91000210, 0},          {0xd61f0220, 0}, /* an entry */
        {0xd61f0220, NEVER_RUNS},                  /* any other jump through x17 */
    };
    uint32_t words[COUNT_OF(PLT)];
    struct fake_memory code = {CODE, words, sizeof words};
    for (size_t i = 0; i < COUNT_OF(PLT); i++)
        words[i] = PLT[i].instruction;
    for (size_t i = 0; i < COUNT_OF(PLT); i++) {
        struct registers frame = {.pc = CODE + i * A64_INSTRUCTION_SIZE};
        register_set(&frame, A64_SP, STACK - PLT[i].depth);
        register_set(&frame, A64_LR, RETURN_ADDRESS);
        bool left = ARCH_AARCH64.leave_linker_stub(fake_reader(&code), &frame);
        assert_int_equal(left, PLT[i].depth != NEVER_RUNS);
        assert_true(!left || (frame.pc == RETURN_ADDRESS && register_get(&frame, A64_SP) == STACK));
    }
}

static void test_a_far_jump_is_a_direct_one(void **state) {
    (void)state;
    /* adrp x8, .; add x8, x8, #16; br x8; brk; ret */
    static const uint32_t WORDS[] = {0x90000008, 0x91004108, 0xd61f0100, 0xd4200000, 0xd65f03c0};
    struct registers caller;
    assert_true(
        find_caller((struct fake_memory){CODE, WORDS, sizeof WORDS}, 0, 0, IN_REGISTERS, &caller));
    assert_int_equal(caller.pc, RETURN_ADDRESS);
}

static void test_a_leaf_is_frameless_until_it_moves_sp(void **state) {
    (void)state;
    /* subs x2, x2, #8; br x3; ret; sub sp, sp, #48; nop */
    static const uint32_t WORDS[] = {0xf1002042, 0xd61f0060, 0xd65f03c0, 0xd100c3ff, 0xd503201f};
    struct fake_memory code = {CODE, WORDS, sizeof WORDS}, stack = {0};
    struct lookahead query = query_of(&code, &stack);
    assert_true(lookahead_is_frameless(&query, (struct range){CODE, CODE + 12}));
    assert_false(lookahead_is_frameless(&query, (struct range){CODE, CODE + 16}));
    assert_false(lookahead_is_frameless(&query, (struct range){CODE + 8, CODE}));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_position_of_a_method),
        cmocka_unit_test(test_no_caller_is_made_up),
        cmocka_unit_test(test_results_in_x0),
        cmocka_unit_test(test_a_call_is_followed_through_a_trampoline),
        cmocka_unit_test(test_every_position_of_the_plt),
        cmocka_unit_test(test_a_far_jump_is_a_direct_one),
        cmocka_unit_test(test_a_leaf_is_frameless_until_it_moves_sp),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
