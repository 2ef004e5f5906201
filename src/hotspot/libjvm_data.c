#include "hotspot/libjvm_data.h"

#define MAX_DATA_SEGMENT (64 * MIB)

struct range libjvm_bss(const struct view *view) {
    const struct module *libjvm = view->jvm->libjvm;
    struct range largest = {0};
    Elf64_Phdr segment;
    for (size_t i = 0; libjvm && elf_head_segment(&libjvm->head, i, &segment); i++) {
        uint64_t begin = libjvm->bias + segment.p_vaddr;
        struct range zeroed = {align_up(begin + segment.p_filesz, WORD), begin + segment.p_memsz};
        if (segment.p_type == PT_LOAD && (segment.p_flags & PF_W) &&
            segment.p_memsz <= MAX_DATA_SEGMENT && range_size(zeroed) > range_size(largest))
            largest = zeroed;
    }
    return largest;
}

struct span libjvm_data_read(struct view *view) {
    struct range bss = libjvm_bss(view);
    void *buffer = range_size(bss) ? malloc(range_size(bss)) : NULL;
    return buffer ? target_read_span(view->memory.target, bss.begin, buffer, range_size(bss))
                  : (struct span){0};
}
