/* For AArch64 with SVE: a frame and a signal frame whose sizes depend on the vector length. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>

#include "plugin.h"

plugin with_short_vectors, with_long_vectors;

#ifdef __aarch64__
/* The CFA is sp + 16 + 16 * VG, where VG, register 46, is the vector length in words. */
__asm__(".pushsection .text\n"
        ".arch_extension sve\n"
        ".type scalable_frame, %function\n"
        "scalable_frame:\n"
        ".cfi_startproc\n"
        "stp x29, x30, [sp, #-16]!\n"
        ".cfi_offset 29, -16\n"
        ".cfi_offset 30, -8\n"
        "addvl sp, sp, #-2\n"
        ".cfi_escape 0x0f, 8, 0x8f, 16, 0x92, 46, 0, 0x40, 0x1e, 0x22\n"
        "mov x29, #0xbad\n"
        "dup z0.b, #1\n"
        "brk #0\n" /* unlike a system call, a trap keeps the vector registers */
        ".cfi_endproc\n"
        ".size scalable_frame, . - scalable_frame\n"
        ".popsection");
#endif
__attribute__((visibility("hidden"))) void scalable_frame(void);

static blocker *_Atomic block_in_handler;

static void handler(int signal_number) {
    block_in_handler();
}

static void trap_with_vectors_of(int bytes, blocker *block) {
    block_in_handler = block;
    (void)signal(SIGTRAP, handler);
    if (prctl(PR_SVE_SET_VL, bytes) < 0)
        abort();
    scalable_frame();
}

void with_short_vectors(blocker *block) {
    trap_with_vectors_of(16, block);
}

/* The longest there are, if the processor has them. They overflow a plain signal frame. */
void with_long_vectors(blocker *block) {
    trap_with_vectors_of(256, block);
}
