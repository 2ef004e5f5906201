/* The caller is found from every instruction of code whose stack is known by construction. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "arch/x86_64/x86_64.h"
#include "fake_memory.h"

#define CODE 0x10000
#define STACK 0x20000
#define RETURN_ADDRESS 0xca11e4
#define CALLER_FP 0xf4a3e
#define OTHER 0x0bad
#define INSTRUCTION(bytes, depth, fp_saved)                                                        \
    { bytes, sizeof(bytes) - 1, depth, fp_saved }

/* The stack as it is before the instruction runs: words pushed, and whether fp is among them. */
static const struct {
    const char *bytes;
    size_t size, depth;
    bool fp_saved;
} METHOD[] = {
    INSTRUCTION("\x89\x84\x24\x00\xc0\xfe\xff", 0, false),            /* stack bang */
    INSTRUCTION("\x55", 0, false),                                    /* push rbp */
    INSTRUCTION("\x48\x83\xec\x20", 1, true),                         /* sub rsp, 32 */
    INSTRUCTION("\x48\xbd\x01\x02\x03\x04\x05\x06\x07\x08", 5, true), /* mov rbp, imm64 */
    INSTRUCTION("\x62\xf1\xfe\x48\x6f\x44\x24\x01", 5, true),         /* vmovdqu64 zmm0, [rsp+64] */
    INSTRUCTION("\xc4\xe3\x7d\x39\xc1\x01", 5, true),                 /* vextracti128 */
    INSTRUCTION("\x66\xf7\x43\x08\x34\x12", 5, true),                 /* test word [rbx+8], imm16 */
    INSTRUCTION("\x41\x52", 5, true),                                 /* push r10 */
    INSTRUCTION("\x41\xff\xd2", 6, true),                             /* call r10 */
    INSTRUCTION("\x41\x5a", 6, true),                                 /* pop r10 */
    INSTRUCTION("\x74\x01", 5, true),                                 /* je over the next */
    {"\xf4", 1, SIZE_MAX, true},                                      /* hlt */
    INSTRUCTION("\xc5\xf8\x77", 5, true),                             /* vzeroupper */
    INSTRUCTION("\x48\x8d\x64\x24\x20", 5, true),                     /* lea rsp, [rsp+32] */
    INSTRUCTION("\x5d", 1, true),                                     /* pop rbp */
    INSTRUCTION("\x49\x3b\xa7\x40\x03\x00\x00", 0, false),            /* return poll */
    INSTRUCTION("\xc3", 0, false),
};

static bool accept_return(void *context, enum lookahead_exit exit, struct registers *caller) {
    (void)context, (void)caller;
    return exit == EXIT_RETURN;
}

static bool find_caller(struct fake_memory *code, size_t offset, size_t depth, bool fp_saved,
                        struct registers *caller) {
    uint64_t words[] = {OTHER,         OTHER, OTHER, OTHER, OTHER, fp_saved ? CALLER_FP : OTHER,
                        RETURN_ADDRESS};
    struct fake_memory stack = {STACK - 6 * WORD, words, sizeof words};
    struct lookahead query = {.arch = &ARCH_X86_64,
                              .code = fake_reader(code),
                              .stack = fake_reader(&stack),
                              .bounds = {CODE, CODE + code->size},
                              .max_steps = 100,
                              .exits = EXITS_CERTAIN,
                              .accept = accept_return};
    struct registers start = {.pc = CODE + offset};
    register_set(&start, X86_RSP, STACK - depth * WORD);
    register_set(&start, X86_RBP, fp_saved ? OTHER : CALLER_FP);
    return lookahead_find_caller(&query, &start, caller);
}

static void test_every_position_of_a_method(void **state) {
    (void)state;
    uint8_t bytes[128];
    struct fake_memory code = {CODE, bytes, 0};
    for (size_t i = 0; i < COUNT_OF(METHOD); code.size += METHOD[i++].size)
        memcpy(bytes + code.size, METHOD[i].bytes, METHOD[i].size);
    for (size_t i = 0, offset = 0; i < COUNT_OF(METHOD); offset += METHOD[i++].size) {
        struct x86_instruction instruction;
        struct registers caller;
        assert_true(x86_decode(bytes + offset, code.size - offset, &instruction));
        assert_int_equal(instruction.length, METHOD[i].size);
        if (METHOD[i].depth == SIZE_MAX) {
            assert_false(find_caller(&code, offset, 5, true, &caller));
            continue;
        }
        assert_true(find_caller(&code, offset, METHOD[i].depth, METHOD[i].fp_saved, &caller));
        assert_int_equal(caller.pc, RETURN_ADDRESS);
        assert_int_equal(register_get(&caller, X86_RSP), STACK + WORD);
        assert_int_equal(register_get(&caller, X86_RBP), CALLER_FP);
    }
}

static void test_no_caller_is_made_up(void **state) {
    (void)state;
    static const char *const UNKNOWABLE[] = {
        "\xeb\xfe",         /* an endless loop */
        "\x48\x01\xc4\xc3", /* add rsp, rax; ret */
        "\x48\x83",         /* cut short */
    };
    for (size_t i = 0; i < COUNT_OF(UNKNOWABLE); i++) {
        struct fake_memory code = {CODE, UNKNOWABLE[i], strlen(UNKNOWABLE[i])};
        struct registers caller;
        assert_false(find_caller(&code, 0, 0, false, &caller));
    }
}

static void test_an_exception_pc_replaces_the_last_one(void **state) {
    (void)state;
    /* mov [rbx+8], rdx; push [rbx+8]; ret */
    static const char STUB[] = "\x48\x89\x53\x08\xff\x73\x08\xc3";
    const uint64_t thread = 0x30000, stale = OTHER;
    struct fake_memory code = {CODE, STUB, strlen(STUB)}, slot = {thread + WORD, &stale, WORD};
    struct lookahead query = {.arch = &ARCH_X86_64,
                              .code = fake_reader(&code),
                              .stack = fake_reader(&slot),
                              .bounds = {CODE, CODE + code.size},
                              .max_steps = 100,
                              .exits = EXITS_CERTAIN,
                              .exception_pc_slot = thread + WORD,
                              .accept = accept_return};
    struct registers start = {.pc = CODE}, caller;
    register_set(&start, X86_RSP, STACK);
    register_set(&start, X86_RBX, thread);
    register_set(&start, X86_RDX, RETURN_ADDRESS);
    assert_true(lookahead_find_caller(&query, &start, &caller));
    assert_int_equal(caller.pc, RETURN_ADDRESS);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_every_position_of_a_method),
        cmocka_unit_test(test_no_caller_is_made_up),
        cmocka_unit_test(test_an_exception_pc_replaces_the_last_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
