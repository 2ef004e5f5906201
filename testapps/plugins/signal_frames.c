/* Signal handlers that block, each reached through a different kind of signal frame. */
#include <errno.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "plugin.h"

#define STACK_SIZE ((size_t)256 * 1024)
#define KERNEL_SA_RESTORER 0x04000000

plugin with_bare_restorer, on_lower_stack, on_higher_stack;

static blocker *_Atomic block_in_handler;

static void handler(int signal_number) {
    block_in_handler();
}

static void interrupted(int signal_number, blocker *block) {
    block_in_handler = block;
    (void)raise(signal_number);
}

/* As musl's: no unwind data covers it, and a local label leaves no symbol. */
__asm__(".pushsection .text\n"
        "nop\n"
        ".Lrestorer:\n"
#ifdef __x86_64__
        "mov $15, %rax\n"
        "syscall\n"
#else
        "mov x8, #139\n"
        "svc #0\n"
#endif
        ".popsection");
__attribute__((visibility("hidden"))) void restorer(void) __asm__(".Lrestorer");

void with_bare_restorer(blocker *block) {
    /* libc's sigaction would put in its own restorer. */
    struct {
        void (*handler)(int);
        unsigned long flags;
        void (*restorer)(void);
        uint64_t mask;
    } action = {handler, KERNEL_SA_RESTORER, restorer, 0};
    if (syscall(SYS_rt_sigaction, SIGRTMIN + 6, &action, NULL, sizeof action.mask) != 0)
        abort();
    interrupted(SIGRTMIN + 6, block);
}

static uintptr_t use_stack_near(uintptr_t address) {
    stack_t stack = {.ss_size = STACK_SIZE};
    stack.ss_sp = mmap((void *)address, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    struct sigaction action = {.sa_handler = handler, .sa_flags = SA_ONSTACK};
    if (stack.ss_sp == MAP_FAILED || sigaltstack(&stack, NULL) != 0 ||
        sigaction(SIGRTMIN + 7, &action, NULL) != 0)
        abort();
    return (uintptr_t)stack.ss_sp;
}

void on_lower_stack(blocker *block) {
    uintptr_t own_stack = (uintptr_t)&block;
    if (use_stack_near(own_stack / 2) > own_stack)
        abort();
    interrupted(SIGRTMIN + 7, block);
}

void on_higher_stack(blocker *block) {
    /* The kernel leaves at least 128 MiB free below the first thread's stack. */
    uintptr_t first_stack = (uintptr_t)program_invocation_name;
    if (use_stack_near(first_stack - ((uintptr_t)64 << 20)) < (uintptr_t)&block)
        abort();
    interrupted(SIGRTMIN + 7, block);
}
