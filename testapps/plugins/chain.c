/* Three plain C frames, of which only the outermost is exported. */
#include "plugin.h"

plugin chain_entry;

static void chain_inner(blocker *block) {
#if defined(__x86_64__) && !defined(KEEP_FRAME_POINTER)
    /* So that no caller's frame pointer can stand in for unwind data. */
    __asm__ volatile("mov $0xbad, %%ebp" ::: "rbp");
#endif
    block();
}

static void chain_outer(blocker *block) {
    chain_inner(block);
}

void chain_entry(blocker *block) {
    chain_outer(block);
}
