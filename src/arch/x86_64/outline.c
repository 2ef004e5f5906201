#include "arch/x86_64/x86_64.h"

static bool x86_is_relative_branch(const struct x86_instruction *in) {
    if (in->map == X86_MAP_0F)
        return in->opcode >> 4 == 8;
    return in->map == X86_MAP_PLAIN && (in->opcode >> 4 == 7 || in->opcode == 0xeb ||
                                        (in->opcode & 0xfe) == 0xe8 || (in->opcode & 0xfc) == 0xe0);
}

void x86_outline(const uint8_t *bytes, size_t size, uint64_t pc, struct outline *outline) {
    struct x86_instruction in;
    *outline = (struct outline){0};
    /* Of the later EVEX maps, only the two for half precision are known to lack immediates. */
    if (!x86_decode(bytes, size, &in) || (in.map > X86_MAP_0F3A && in.map != 5 && in.map != 6))
        return;
    outline->length = in.length;
    if (x86_is_relative_branch(&in))
        outline->reference = pc + in.length + (uint64_t)in.immediate;
    else if (in.is_pc_relative)
        outline->reference = pc + in.length + (uint64_t)in.displacement;
    else if (in.map == X86_MAP_PLAIN && (in.opcode & 0xf8) == 0xb8 && in.wide) /* movabs */
        outline->reference = (uint64_t)in.immediate;
}

enum { X86_JUMP = 0xe9, X86_CALL = 0xe8, X86_MOVE_TO_EAX = 0xb8, X86_JUMP_SIZE = 5 };

/*
 * Until C1's code has resolved a class or a field, it jumps to a stub that calls the VM and jumps
 * back. Just before that call, a record disguised as a move ends in the length of the site
 * (PatchingStub::emit_code in c1_CodeStubs_x86.cpp).
 */
static unsigned unresolved_leftover(struct reader memory, struct patch_site site) {
    struct {
        uint8_t move, unused[3], site_length;
        uint8_t call[X86_JUMP_SIZE], jump[X86_JUMP_SIZE];
    } stub;
    uint64_t call = site.outline->reference;
    if (!reader_read(memory, call - offsetof(typeof(stub), call), &stub, sizeof stub) ||
        stub.move != X86_MOVE_TO_EAX || stub.call[0] != X86_CALL)
        return 0;
    struct outline back;
    x86_outline(stub.jump, sizeof stub.jump, call + sizeof stub.call, &back);
    return back.reference == site.pc ? MAX(stub.site_length, X86_JUMP_SIZE) - X86_JUMP_SIZE : 0;
}

/*
 * A not-entrant method begins with a jump (NativeJump::patch_verified_entry in nativeInst_x86.cpp).
 * That replaces a nop of its own size, or all but the upper half of the operand of a stack bang or
 * of a `sub`.
 */
static unsigned entry_leftover(struct reader memory, struct patch_site site) {
    int16_t upper_half;
    return reader_read(memory, site.pc + X86_JUMP_SIZE, &upper_half, sizeof upper_half) &&
                   upper_half <= 0 && upper_half >= -16
               ? sizeof upper_half
               : 0;
}

unsigned x86_leftover(struct reader memory, struct patch_site site) {
    /* Deoptimisation writes this over the nop after each call (NativeDeoptInstruction). */
    static const uint8_t TRAP[] = {0x0f, 0xff, 0x00};
    const unsigned nop_size = 8;
    if (site.outline->length == sizeof TRAP && memcmp(site.bytes, TRAP, sizeof TRAP) == 0)
        return nop_size - site.outline->length;
    if (site.bytes[0] != X86_JUMP)
        return 0;
    return site.is_entry ? entry_leftover(memory, site) : unresolved_leftover(memory, site);
}
