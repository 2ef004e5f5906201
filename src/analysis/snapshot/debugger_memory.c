#include <limits.h>
#include <link.h>

#include "analysis/snapshot/snapshot_parts.h"

#define MOST_LIBRARIES 65536
#define MOST_DYNAMIC_BYTES (16 * KIB)
#define LARGEST_VDSO (256 * KIB)

static void load(struct debuggee *copy, uint64_t address, uint64_t size) {
    recording_load(copy->target->snapshot->recording, (struct range){address, address + size},
                   true);
}

static void load_link_map(struct debuggee *copy, uint64_t debug) {
    struct memory *memory = &copy->view.memory;
    load(copy, debug, sizeof(struct r_debug));
    uint64_t link = memory_pointer(memory, debug + offsetof(struct r_debug, r_map));
    for (size_t i = 0; link && i < MOST_LIBRARIES; i++) {
        char path[PATH_MAX];
        uint64_t name = memory_pointer(memory, link + offsetof(struct link_map, l_name));
        load(copy, link, sizeof(struct link_map));
        if (memory_string(memory, name, path, sizeof path))
            load(copy, name, strlen(path) + 1);
        link = memory_pointer(memory, link + offsetof(struct link_map, l_next));
    }
}

static void load_module(struct debuggee *copy, const struct module *module) {
    Elf64_Phdr segment;
    bool is_file = module->path[0] == '/';
    const struct mapping *first = &module->mapping;
    load(copy, module->range.begin,
         is_file ? sizeof module->head.bytes : MIN(range_size(first->range), LARGEST_VDSO));
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        uint64_t begin = module->bias + segment.p_vaddr,
                 size = MIN(segment.p_memsz, MOST_DYNAMIC_BYTES);
        if (segment.p_type == PT_DYNAMIC || segment.p_type == PT_NOTE)
            load(copy, begin, size);
        /* The loader leaves the address of its list in the program's entry. */
        for (uint64_t at = begin; segment.p_type == PT_DYNAMIC && at < begin + size;
             at += sizeof(Elf64_Dyn))
            if (memory_pointer(&copy->view.memory, at) == DT_DEBUG &&
                memory_pointer(&copy->view.memory, at + WORD))
                load_link_map(copy, memory_pointer(&copy->view.memory, at + WORD));
    }
}

void load_for_debuggers(struct debuggee *copy) {
    struct snapshot *snapshot = copy->target->snapshot;
    for (size_t i = 0; i < copy->modules.loaded.count; i++)
        load_module(copy, copy->modules.loaded.items[i].module);
    for (size_t i = 0; i < copy->capture.threads.count; i++)
        recording_load(snapshot->recording, copy->capture.threads.items[i].used_stack,
                       !snapshot->files->can.run);
}
