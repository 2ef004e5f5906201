/* The pointer of a faulting instruction, and the folding of recursion. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/crash/instruction.h"
#include "analysis/threads/recursion.h"
#include "base/quantity.h"

#define PC 0x400000
#define NONE UINT64_MAX

struct example {
    const char *bytes;
    size_t size;
    uint64_t pointer;
    const char *registers;
};

/* Register n holds 0x1000 * (n + 1), by DWARF's numbers. */
static void check_examples(const struct arch *arch, const struct example *examples, size_t count) {
    struct registers registers = {.pc = PC};
    struct arena arena = {0};
    for (unsigned i = 0; i < arch->register_count; i++)
        register_set(&registers, i, 0x1000 * ((uint64_t)i + 1));
    for (const struct example *example = examples; example < examples + count; example++) {
        struct faulting_instruction decoded = decode_faulting_instruction(
            arch, (const uint8_t *)example->bytes, example->size, &registers, &arena);
        const char *names = "";
        for (size_t i = 0; i < decoded.register_count; i++)
            names = arena_printf(&arena, "%s%s%s", names, i ? " " : "", decoded.registers[i].name);
        assert_string_equal(names, example->registers);
        assert_int_equal(decoded.has_pointer ? decoded.pointer : NONE, example->pointer);
    }
    arena_clear(&arena);
}

static void test_x86_64(void **state) {
    static const struct example EXAMPLES[] = {
        {"\x8b\x02", 2, 0x2000, "rdx rax"},                                 /* movl (%rdx), %eax */
        {"\x44\x8b\x4c\x8b\xf8", 5, 0x4000 + 4 * 0x3000 - 8, "rbx rcx r9"}, /* -8(%rbx, %rcx, 4) */
        {"\x8b\x04\xcd\x10\0\0\0", 7, 8 * 0x3000 + 0x10, "rcx rax"},        /* 0x10(, %rcx, 8) */
        {"\xc6\x47\x01\x07", 4, 0x6001, "rdi"},                             /* movb $7, 1(%rdi) */
        {"\x8b\x05\x10\0\0\0", 6, PC + 6 + 0x10, "rax"},                    /* 0x10(%rip) */
        {"\x41\xff\xd3", 3, 0xc000, "r11"},                                 /* callq *%r11 */
        {"\xff\x50\x08", 3, 0x1008, "rax"},                                 /* callq *8(%rax) */
        {"\xf3\xa4", 2, 0x5000, "rsi rdi"},                                 /* rep movsb */
        {"\x64\x48\x8b\x00", 4, NONE, "rax"},                               /* %fs:(%rax) */
        {"\x67\x8b\x02", 3, NONE, "rdx rax"},                               /* (%edx) */
        {"\xf7\xf9", 2, NONE, "rcx"},                                       /* idivl %ecx */
    };
    (void)state;
    check_examples(&ARCH_X86_64, EXAMPLES, COUNT_OF(EXAMPLES));
}

static void test_aarch64(void **state) {
    static const struct example EXAMPLES[] = {
        {"\x40\x00\x40\xb9", 4, 0x3000, "x0 x2"},                 /* ldr w0, [x2] */
        {"\x20\x80\x5f\xf8", 4, 0x2000 - 8, "x0 x1"},             /* ldur x0, [x1, #-8] */
        {"\x20\xd8\x62\xb8", 4, 0x2000 + 4 * 0x3000, "x0 x1 x2"}, /* [x1, w2, sxtw #2] */
        {"\x20\x78\x62\xf8", 4, 0x2000 + 8 * 0x3000, "x0 x1 x2"}, /* [x1, x2, lsl #3] */
        {"\x20\x84\x40\xf8", 4, 0x2000, "x0 x1"},                 /* ldr x0, [x1], #8 */
        {"\xfd\x7b\xbf\xa9", 4, 0x20000 - 16, "x29 x30 sp"},      /* stp x29, x30, [sp, #-16]! */
        {"\x1f\x00\x00\x39", 4, 0x1000, "x0"},                    /* strb wzr, [x0] */
    };
    (void)state;
    check_examples(&ARCH_AARCH64, EXAMPLES, COUNT_OF(EXAMPLES));
}

/* A cycle of distinct frames, between others that are all different. */
static void test_a_planted_recursion_is_found_exactly(void **state) {
    static struct frame frames[8000];
    static const struct site SITE = {.kind = FRAME_NATIVE};
    unsigned short seed[3] = {19};
    (void)state;
    for (int round = 0; round < 300; round++) {
        size_t first = (size_t)nrand48(seed) % 100,
               period = 1 + (size_t)nrand48(seed) % (round % 2 ? 5 : 300);
        size_t repeats = 1 + (size_t)nrand48(seed) % (period < 6 ? 90 : 20);
        size_t count = first + period * repeats + (size_t)nrand48(seed) % 50;
        for (size_t i = 0; i < count; i++)
            frames[i] =
                (struct frame){.pc = i - first < period * repeats ? (i - first) % period : 1000 + i,
                               .site = &SITE};
        struct recursion found = longest_recursion(frames, count);
        bool is_long = repeats >= 4 && period * repeats >= 64;
        assert_int_equal(found.repeats, is_long ? repeats : 0);
        assert_true(!is_long || (found.first == first && found.period == period));
    }
}

static void test_quantities(void **state) {
    (void)state;
    assert_string_equal(spell_count(999).text, "999");
    assert_string_equal(spell_count(UINT64_MAX).text, "18,446,744,073,709,551,615");
    assert_string_equal(spell_size(1023).text, "1023 bytes");
    assert_string_equal(spell_size(MIB - 1).text, "1 MiB");
    assert_string_equal(spell_size(1536 * MIB).text, "1.5 GiB");
    assert_string_equal(spell_size(UINT64_MAX).text, "16 EiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(test_x86_64),
                                       cmocka_unit_test(test_aarch64),
                                       cmocka_unit_test(test_a_planted_recursion_is_found_exactly),
                                       cmocka_unit_test(test_quantities)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
