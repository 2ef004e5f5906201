#include "arch/aarch64/aarch64.h"

static uint64_t a64_branch_target(uint32_t in, uint64_t pc) {
    if ((in & 0x7c000000) == 0x14000000) /* b, bl */
        return a64_relative(in, pc, 0, 26);
    if ((in & 0xff000000) == 0x54000000 || (in & 0x7e000000) == 0x34000000) /* b.cond, cbz */
        return a64_relative(in, pc, 5, 19);
    return (in & 0x7e000000) == 0x36000000 ? a64_relative(in, pc, 5, 14) : 0; /* tbz */
}

/* HotSpot builds an address with movz and two movk (MacroAssembler::movptr), or adrp and add. */
static void a64_follow_constant(uint32_t in, uint64_t pc, struct outline *outline) {
    unsigned destination = a64_field(in, 0, 5);
    unsigned shift = a64_field(in, 21, 2) * 16;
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
        *value = a64_adrp_result(in, pc);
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
