/* Outlines and spellings of both architectures, whichever one runs the test. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "analysis/code/listing.h"
#include "compat/clhsdb/listing_text.h"
#include "fake_memory.h"
#include "native/disassembler.h"

#define CODE 0x7f0000010ff0

static void x86_instructions_give_their_lengths_and_references(void **state) {
    (void)state;
    static const struct {
        const char *bytes;
        unsigned length;
        uint64_t reference;
    } CASES[] = {
        {"\xe8\x00\x01\x00\x00", 5, CODE + 0x105},                        /* call */
        {"\xeb\xfe", 2, CODE},                                            /* jmp . */
        {"\x75\x80", 2, CODE - 0x7e},                                     /* jne */
        {"\x0f\x84\xf0\xff\xff\xff", 6, CODE - 10},                       /* je */
        {"\xe3\x02", 2, CODE + 4},                                        /* jrcxz */
        {"\x83\x3d\x10\x00\x00\x00\x01", 7, CODE + 0x17},                 /* cmpl $1, 16(%rip) */
        {"\x8b\x04\x25\x10\x00\x00\x00", 7, 0},                           /* mov 16, %eax */
        {"\x49\xba\x01\x02\x03\x04\x05\x06\x00\x00", 10, 0x060504030201}, /* movabs */
        {"\xb8\x01\x02\x03\x04", 5, 0},                                   /* mov $n, %eax */
        {"\x62\xf2\xed\x48\xb4\xcb", 6, 0},                               /* vpmadd52luq */
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const uint8_t *bytes = (const uint8_t *)CASES[i].bytes;
        struct outline outline = {0};
        ARCH_X86_64.outline(bytes, CASES[i].length, CODE, &outline);
        assert_int_equal(outline.length, CASES[i].length);
        assert_int_equal(outline.reference, CASES[i].reference);
        ARCH_X86_64.outline(bytes, CASES[i].length - 1, CODE, &outline);
        assert_int_equal(outline.length, 0);
    }
}

static void x86_patches_leave_the_end_of_what_they_overwrite(void **state) {
    (void)state;
#define JUMP "\xe9\x0a\x00\x00\x00"
#define C1_STUB(back) "\xb8\x00\x05\x0f\x0a\xe8\x00\x00\x01\x00\xe9" back "\xff\xff\xff"
    static const struct {
        char bytes[32];
        bool is_entry;
        unsigned leftover;
    } CASES[] = {
        {JUMP "\0\0\0\0\0" C1_STUB("\xe7"), false, 5},
        {JUMP "\0\0\0\0\0" C1_STUB("\xe8"), false, 0}, /* it is another site's stub */
        {JUMP "\xfd\xff\x55", true, 2},                /* over a stack bang */
        {JUMP "\x00\x00\x48", true, 2},                /* over sub $n, %rsp */
        {JUMP "\x55\x48", true, 0},                    /* over a nop */
        {JUMP "\x00\x00", false, 0},
        {"\x0f\xff\x00", false, 5},
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        const uint8_t *bytes = (const uint8_t *)CASES[i].bytes;
        struct fake_memory memory = {CODE, bytes, sizeof CASES[i].bytes};
        struct outline outline = {0};
        ARCH_X86_64.outline(bytes, memory.size, CODE, &outline);
        struct patch_site site = {CODE, bytes, &outline, CASES[i].is_entry};
        assert_int_equal(ARCH_X86_64.leftover(fake_reader(&memory), site), CASES[i].leftover);
    }
}

static void aarch64_sequences_give_their_references(void **state) {
    (void)state;
    enum { MOVZ = 0xd28acf08, MOVK_16 = 0xf2a24688, MOVK_32 = 0xf2dfffe8, BLR = 0xd63f0100 };
    static const struct {
        uint32_t code[5];
        uint64_t reference, literal; /* of the last instruction */
    } CASES[] = {
        {{0x94000040}, CODE + 0x100, 0}, /* bl */
        {{0x17ffffff}, CODE - 4, 0},     /* b */
        {{0x54ffffc1}, CODE - 8, 0},     /* b.ne */
        {{0xb4000080}, CODE + 16, 0},    /* cbz x0 */
        {{0xb7ffffe1}, CODE - 4, 0},     /* tbnz x1, #63 */
        {{0x58000048}, 0, CODE + 8},     /* ldr x8, literal */
        {{MOVZ, MOVK_16}, 0, 0},
        {{MOVZ, MOVK_16, MOVK_32}, 0xffff12345678, 0},
        {{MOVZ, MOVK_16, MOVK_32, BLR}, 0xffff12345678, 0},
        {{MOVZ, MOVK_16, MOVK_32, 0xd63f0120}, 0, 0},              /* blr x9 */
        {{MOVZ, MOVK_16, MOVK_32, 0xf9400108, BLR}, 0, 0},         /* ldr x8, [x8] */
        {{MOVZ, 0xf2a24689, MOVK_32}, 0, 0},                       /* movk x9 */
        {{0xb0000008, 0x91010108, 0xd61f0100}, 0x7f0000011040, 0}, /* adrp, add, br */
        {{0xf0ffffe8, 0x91010108, BLR}, 0x7f000000f040, 0},        /* the page before */
    };
    for (size_t i = 0; i < COUNT_OF(CASES); i++) {
        struct outline outline = {0};
        for (size_t at = 0; at < COUNT_OF(CASES[i].code) && CASES[i].code[at]; at++)
            ARCH_AARCH64.outline((const uint8_t *)&CASES[i].code[at], 4, CODE + 4 * at, &outline);
        assert_int_equal(outline.length, 4);
        assert_int_equal(outline.reference, CASES[i].reference);
        assert_int_equal(outline.literal, CASES[i].literal);
    }
}

static void assert_spelled(const struct arch *arch, const char *bytes, unsigned length,
                           const char *mnemonic, const char *operands) {
    struct error error;
    AUTO_DISASSEMBLER struct disassembler *disassembler = disassembler_create(arch, &error);
    assert_non_null(disassembler);
    const uint8_t *code = (const uint8_t *)bytes;
    assert_int_equal(disassembler_spell(disassembler, code, length - 1, CODE).length, 0);
    struct spelling spelling = disassembler_spell(disassembler, code, length, CODE);
    assert_int_equal(spelling.length, length);
    assert_string_equal(spelling.mnemonic, mnemonic);
    assert_string_equal(spelling.operands, operands);
}

static void either_architecture_is_spelled_on_any_host(void **state) {
    (void)state;
    assert_spelled(&ARCH_X86_64, "\x48\x89\xe5", 3, "movq", "%rsp, %rbp");
    assert_spelled(&ARCH_AARCH64, "\x20\x00\x02\x8b", 4, "add", "x0, x1, x2");
}

static void what_cannot_be_spelled_is_shown_as_its_bytes(void **state) {
    (void)state;
    const uint32_t code[] = {0xc8e0fc41, 0x12345678, 0xffff};
    struct location stub = {.address = 0xffff12345678, .kind = LOCATION_STUB, .name = "far"};
    struct code_line lines[] = {
        {.range = {0x1000, 0x1004}, .kind = LINE_UNSPELLED},
        {.range = {0x1004, 0x100c}, .kind = LINE_DATA, .target.location = &stub},
    };
    struct listing listing = {.range = {0x1000, 0x100c},
                              .instruction_size = 4,
                              .bytes = (const uint8_t *)code,
                              .lines = {.items = lines, .count = COUNT_OF(lines)}};
    AUTO_WRITER struct writer out = {0};
    render_listing_text(&out, &listing);
    assert_string_equal(writer_string(&out),
                        "\nDisassembly @ 0x0000000000001000\n\nCode\n"
                        "0x0000000000001000:    .inst   0xc8e0fc41\n"
                        "0x0000000000001004:    .quad   0x0000ffff12345678  ; 0xffff12345678 "
                        "<stub far>\n\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(x86_instructions_give_their_lengths_and_references),
        cmocka_unit_test(x86_patches_leave_the_end_of_what_they_overwrite),
        cmocka_unit_test(aarch64_sequences_give_their_references),
        cmocka_unit_test(either_architecture_is_spelled_on_any_host),
        cmocka_unit_test(what_cannot_be_spelled_is_shown_as_its_bytes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
