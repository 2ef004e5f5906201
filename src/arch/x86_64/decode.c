#include "arch/x86_64/decode.h"

#include "base/cursor.h"
#include "base/util.h"

enum { REX_B = 1, REX_X = 2, REX_R = 4, REX_W = 8 };

/*
 * The operands of each opcode, a row for each high nibble:
 *   .  none        m  ModRM            b  imm8      B  ModRM and imm8
 *   z  imm16/32    Z  ModRM, imm16/32  w  imm16     d  imm32
 *   v  imm16/32/64 q  address          t  ModRM, and an immediate for `test`
 *   x  not an instruction that we follow, or a prefix
 */
static const char PLAIN_OPERANDS[] = "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "mmmmbzxxmmmmbzxx"
                                     "xxxxxxxxxxxxxxxx"
                                     "................"
                                     "xxxmxxxxzZbB...."
                                     "bbbbbbbbbbbbbbbb"
                                     "BZxBmmmmmmmmmmmm"
                                     "..........x....."
                                     "qqqq....bz......"
                                     "bbbbbbbbvvvvvvvv"
                                     "BBw.xxBZx.xx.bxx"
                                     "mmmmxxx.mmmmmmmm"
                                     "bbbbbbbbddxb...."
                                     "x.xx..tt......mm";
static const char OPERANDS_0F[] = "mmmmx.....x.xm.x"
                                  "mmmmmmmmmmmmmmmm"
                                  "mmmmxxxxmmmmmmmm"
                                  "......x.xxxxxxxx"
                                  "mmmmmmmmmmmmmmmm"
                                  "mmmmmmmmmmmmmmmm"
                                  "mmmmmmmmmmmmmmmm"
                                  "BBBBmmm.mmmmmmmm"
                                  "dddddddddddddddd"
                                  "mmmmmmmmmmmmmmmm"
                                  "...mBmxx...mBmmm"
                                  "mmmmmmmmmmBmmmmm"
                                  "mmBmBBBm........"
                                  "mmmmmmmmmmmmmmmm"
                                  "mmmmmmmmmmmmmmmm"
                                  "mmmmmmmmmmmmmmmm";

static int64_t take_signed(struct cursor *input, unsigned size) {
    return size ? sign_extend(cursor_number(input, size), size * 8) : 0;
}

/* Takes a VEX or EVEX prefix after its first byte, and returns its REX bits. */
static unsigned take_vector_prefix(struct cursor *input, uint8_t first,
                                   struct x86_instruction *instruction) {
    unsigned extensions = cursor_byte(input);
    unsigned operand = first == 0xc5 ? extensions & 0x7f : cursor_byte(input);
    if (first == 0x62)
        cursor_byte(input);
    instruction->map = first == 0xc5 ? X86_MAP_0F : extensions & 7;
    instruction->vvvv = ~operand >> 3 & 15;
    instruction->repeat = (operand & 3) == 2;
    unsigned rex = ~extensions >> 5 & (first == 0xc5 ? REX_R : REX_R | REX_X | REX_B);
    return rex | (operand & 0x80 ? REX_W : 0);
}

/* Takes the prefixes and the opcode, and returns the REX bits. */
static unsigned take_opcode(struct cursor *input, struct x86_instruction *instruction) {
    static const uint8_t LEGACY[] = {0x66, 0x67, 0xf0, 0xf2, 0xf3, 0x2e,
                                     0x36, 0x3e, 0x26, 0x64, 0x65};
    unsigned rex = 0;
    uint8_t byte = cursor_byte(input);
    for (; (byte & 0xf0) == 0x40 || memchr(LEGACY, byte, sizeof LEGACY);
         byte = cursor_byte(input)) {
        rex = (byte & 0xf0) == 0x40 ? byte & 15 : 0;
        instruction->narrow |= byte == 0x66;
        instruction->repeat |= byte == 0xf3;
    }
    if (byte == 0xc4 || byte == 0xc5 || byte == 0x62) {
        rex = take_vector_prefix(input, byte, instruction);
        input->failed |= instruction->map == X86_MAP_PLAIN;
        byte = cursor_byte(input);
    } else if (byte == 0x0f) {
        instruction->map = X86_MAP_0F;
        byte = cursor_byte(input);
        if (byte == 0x38 || byte == 0x3a) {
            instruction->map = byte == 0x38 ? X86_MAP_0F38 : X86_MAP_0F3A;
            byte = cursor_byte(input);
        }
    }
    instruction->opcode = byte;
    return rex;
}

static void take_modrm(struct cursor *input, unsigned rex, struct x86_instruction *instruction) {
    unsigned modrm = cursor_byte(input), mode = modrm >> 6, base = modrm & 7;
    unsigned high_base = rex & REX_B ? 8 : 0;
    instruction->digit = modrm >> 3 & 7;
    instruction->reg = instruction->digit | (rex & REX_R ? 8 : 0);
    if (mode == 3) {
        instruction->rm = base | high_base;
        return;
    }
    instruction->is_pc_relative = mode == 0 && base == 5;
    bool indexed = false;
    if (base == 4) {
        unsigned sib = cursor_byte(input);
        indexed = (sib >> 3 & 7) != 4 || rex & REX_X;
        base = sib & 7;
    }
    bool baseless = mode == 0 && base == 5;
    instruction->displacement = take_signed(input, mode == 2 || baseless ? 4 : mode);
    if (!indexed && !baseless)
        instruction->base = base | high_base;
}

static unsigned immediate_size(char operands, const struct x86_instruction *instruction) {
    unsigned full = instruction->narrow && !instruction->wide ? 2 : 4;
    switch (operands) {
    case 'b':
    case 'B':
        return 1;
    case 'w':
        return 2;
    case 'd':
        return 4;
    case 'q':
        return 8;
    case 'z':
    case 'Z':
        return full;
    case 'v':
        return instruction->wide ? 8 : full;
    case 't':
        return instruction->digit > 1 ? 0 : instruction->opcode & 1 ? full : 1;
    default:
        return 0;
    }
}

static char operands_of(const struct x86_instruction *instruction) {
    if (instruction->map == X86_MAP_PLAIN)
        return PLAIN_OPERANDS[instruction->opcode];
    if (instruction->map == X86_MAP_0F)
        return OPERANDS_0F[instruction->opcode];
    return instruction->map == X86_MAP_0F3A ? 'B' : 'm';
}

bool x86_decode(const uint8_t *bytes, size_t size, struct x86_instruction *instruction) {
    struct cursor input = cursor_over(bytes, MIN(size, X86_MAX_LENGTH));
    *instruction = (struct x86_instruction){.rm = X86_NO_REGISTER, .base = X86_NO_REGISTER};
    unsigned rex = take_opcode(&input, instruction);
    instruction->wide = rex & REX_W;
    instruction->reg = (instruction->opcode & 7U) | (rex & REX_B ? 8 : 0);
    char operands = operands_of(instruction);
    if (strchr("mBZt", operands))
        take_modrm(&input, rex, instruction);
    instruction->immediate = take_signed(&input, immediate_size(operands, instruction));
    instruction->length = (unsigned)(input.next - bytes);
    return operands != 'x' && !input.failed;
}
