#include "arch/arch.h"

const struct arch *arch_for_machine(unsigned elf_machine) {
    const struct arch *all[] = {&ARCH_X86_64, &ARCH_AARCH64};
    for (size_t i = 0; i < COUNT_OF(all); i++)
        if (all[i]->elf_machine == elf_machine)
            return all[i];
    return NULL;
}

const struct arch *arch_host(void) {
#if defined(__x86_64__)
    return &ARCH_X86_64;
#elif defined(__aarch64__)
    return &ARCH_AARCH64;
#else
#error "only x86_64 and AArch64 are supported"
#endif
}
