/* Threads in functions that have no frame. On AArch64 their return address is only in a register.
 */
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugin.h"

plugin wait_in_leaf, wait_in_bare_leaf, interrupt_leaf, interrupt_bare_leaf;

#ifdef __x86_64__
#define SYSTEM_CALL "mov %rcx, %rax\n syscall\n ret\n"
#else
#define SYSTEM_CALL "mov x8, x3\n svc #0\n ret\n"
#endif
#define FUNCTION(name, body)                                                                       \
    __asm__(".pushsection .text\n .type " #name ", %function\n" #name ":\n" body ".size " #name    \
            ", . - " #name "\n .popsection")

FUNCTION(leaf, ".cfi_startproc\n" SYSTEM_CALL ".cfi_endproc\n");
FUNCTION(bare_leaf, SYSTEM_CALL);

typedef long system_call(long first, long second, long third, long number);
__attribute__((visibility("hidden"))) system_call leaf, bare_leaf;

static blocker *_Atomic block_in_handler;

static void handler(int signal_number) {
    block_in_handler();
}

static void wait_in(system_call *call) {
    int ends[2];
    char byte;
    if (pipe(ends) == 0)
        call(ends[0], (long)&byte, 1, SYS_read);
}

static void interrupt(system_call *call, blocker *block) {
    block_in_handler = block;
    (void)signal(SIGRTMIN + 8, handler);
    call(getpid(), gettid(), SIGRTMIN + 8, SYS_tgkill);
}

void wait_in_leaf(blocker *block) {
    wait_in(leaf);
}

void wait_in_bare_leaf(blocker *block) {
    wait_in(bare_leaf);
}

void interrupt_leaf(blocker *block) {
    interrupt(leaf, block);
}

void interrupt_bare_leaf(blocker *block) {
    interrupt(bare_leaf, block);
}
