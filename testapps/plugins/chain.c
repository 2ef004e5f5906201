/* Three plain C frames, of which only the outermost is exported. */
#include "plugin.h"

plugin chain_entry;

static void chain_inner(blocker *block) {
    /* So that no caller's frame pointer can stand in for unwind data. */
#if defined(__x86_64__) && !defined(KEEP_FRAME_POINTER)
    __asm__ volatile("mov $0xbad, %%ebp" ::: "rbp");
#elif !defined(KEEP_FRAME_POINTER)
    __asm__ volatile("mov x29, #0xbad" ::: "x29");
#endif
    block();
}

static void chain_outer(blocker *block) {
    chain_inner(block);
}

void chain_entry(blocker *block) {
    chain_outer(block);
}
