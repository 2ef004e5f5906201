#include "arch/outline.h"

#include "arch/aarch64.h"
#include "arch/x86_64_decode.h"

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
 * back. Just before that call, a record disguised as a move ends in the length of the site.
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
 * A method that may no longer be entered begins with a jump. That replaces a nop of its own size,
 * or all but the upper half of the operand of a stack bang or of a `sub`.
 */
static unsigned entry_leftover(struct reader memory, struct patch_site site) {
    int16_t upper_half;
    return reader_read(memory, site.pc + X86_JUMP_SIZE, &upper_half, sizeof upper_half) &&
                   upper_half <= 0 && upper_half >= -16
               ? sizeof upper_half
               : 0;
}

unsigned x86_leftover(struct reader memory, struct patch_site site) {
    /* A deoptimised method has this in the place of the nop after each call. */
    static const uint8_t TRAP[] = {0x0f, 0xff, 0x00};
    const unsigned nop_size = 8;
    if (site.outline->length == sizeof TRAP && memcmp(site.bytes, TRAP, sizeof TRAP) == 0)
        return nop_size - sizeof TRAP;
    if (site.bytes[0] != X86_JUMP)
        return 0;
    return site.is_entry ? entry_leftover(memory, site) : unresolved_leftover(memory, site);
}

static uint64_t a64_relative(uint32_t in, uint64_t pc, unsigned low, unsigned bits) {
    return pc + (uint64_t)a64_signed_field(in, low, bits) * A64_INSTRUCTION_SIZE;
}

static uint64_t a64_branch_target(uint32_t in, uint64_t pc) {
    if ((in & 0x7c000000) == 0x14000000) /* b, bl */
        return a64_relative(in, pc, 0, 26);
    if ((in & 0xff000000) == 0x54000000 || (in & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return a64_relative(in, pc, 5, 19);
    return (in & 0x7e000000) == 0x36000000 ? a64_relative(in, pc, 5, 14) : 0; /* tbz */
}

/* HotSpot builds an address with movz and two movk, or with adrp and add. */
static void a64_follow_constant(uint32_t in, uint64_t pc, struct outline *outline) {
    unsigned destination = (unsigned)a64_field(in, 0, 5);
    unsigned shift = (unsigned)a64_field(in, 21, 2) * 16;
    uint64_t half = a64_field(in, 5, 16);
    bool continues = outline->is_building && destination == outline->built_register;
    bool uses = outline->is_building && a64_field(in, 5, 5) == outline->built_register;
    uint64_t *value = &outline->built_value;
    outline->is_building = true;
    outline->built_register = destination;
    if ((in & 0xff800000) == 0xd2800000) { /* movz */
        *value = half << shift;
    } else if ((in & 0xff800000) == 0xf2800000 && continues) { /* movk */
        *value = (*value & ~((uint64_t)0xffff << shift)) | half << shift;
        outline->reference = shift == 32 ? *value : 0;
    } else if ((in & 0x9f000000) == 0x90000000) { /* adrp */
        int64_t pages = sign_extend(a64_field(in, 5, 19) << 2 | a64_field(in, 29, 2), 21);
        *value = align_down(pc, 4 * KIB) + (uint64_t)pages * 4 * KIB;
    } else if ((in & 0xffc00000) == 0x91000000 && uses) { /* add */
        *value += a64_field(in, 10, 12);
    } else {
        if ((in & 0xffdffc1f) == 0xd61f0000 && uses) /* br, blr */
            outline->reference = *value;
        outline->is_building = false;
    }
}

void a64_outline(const uint8_t *bytes, size_t size, uint64_t pc, struct outline *outline) {
    uint32_t in = 0;
    outline->length = size < sizeof in ? 0 : sizeof in;
    memcpy(&in, bytes, outline->length);
    outline->literal = (in & 0xff000000) == 0x58000000 ? a64_relative(in, pc, 5, 19) : 0;
    outline->reference = a64_branch_target(in, pc);
    a64_follow_constant(in, pc, outline);
}
