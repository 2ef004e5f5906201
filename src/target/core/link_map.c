#include "target/core/link_map.h"

#include <limits.h>

#define MAX_LIBRARIES 65536
#define MAX_DYNAMIC_ENTRIES 256

static uint64_t word_at(const struct core_file *core, uint64_t address) {
    uint64_t word;
    return core_file_read(core, address, &word, WORD) == WORD ? word : 0;
}

/* The dynamic linker leaves the address of its list in the program's DT_DEBUG entry. */
static uint64_t first_link(const struct core_file *core, uint64_t address) {
    struct elf_head head;
    Elf64_Phdr segment;
    if (!core_file_read_head(core, address, &head))
        return 0;
    for (size_t i = 0; elf_head_segment(&head, i, &segment); i++) {
        uint64_t entries = segment.p_vaddr + (head.header.e_type == ET_DYN ? address : 0);
        for (uint64_t j = 0; segment.p_type == PT_DYNAMIC && j < MAX_DYNAMIC_ENTRIES &&
                             word_at(core, entries + 2 * j * WORD) != DT_NULL;
             j++)
            if (word_at(core, entries + 2 * j * WORD) == DT_DEBUG)
                return word_at(core, word_at(core, entries + (2 * j + 1) * WORD) + WORD);
    }
    return 0;
}

static void add_library(struct core_file *core, uint64_t begin, uint64_t bias, const char *path) {
    const uint64_t page = core->page_size;
    struct elf_head head;
    Elf64_Phdr segment;
    if (!core_file_read_head(core, begin, &head))
        return;
    path = arena_string(&core->paths, path);
    for (size_t i = 0; elf_head_segment(&head, i, &segment); i++) {
        struct mapping *mapping = segment.p_type == PT_LOAD ? ARRAY_PUSH(&core->files) : NULL;
        uint64_t address = bias + segment.p_vaddr;
        if (mapping)
            *mapping = (struct mapping){
                .range = {align_down(address, page), align_up(address + segment.p_filesz, page)},
                .file_offset = align_down(segment.p_offset, page),
                .path = path};
    }
}

void core_files_from_link_map(struct core_file *core, const char *program_path) {
    enum { BIAS, NAME, DYNAMIC, NEXT };
    uint64_t link = 0, program = 0;
    for (size_t i = 0; !link && i < core->segments.count; i++)
        link = first_link(core, program = core->segments.items[i].range.begin);
    if (link && program_path)
        add_library(core, program, word_at(core, link), program_path);
    for (size_t i = 0; link && i < MAX_LIBRARIES; i++, link = word_at(core, link + NEXT * WORD)) {
        char path[PATH_MAX] = "";
        core_file_read(core, word_at(core, link + NAME * WORD), path, sizeof path - 1);
        uint64_t bias = word_at(core, link + BIAS * WORD);
        if (path[0] == '/')
            add_library(core, bias, bias, path);
    }
}
