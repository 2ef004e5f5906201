#include "target/core/link_map.h"

#include <limits.h>

#define MAX_LIBRARIES 65536
#define MAX_DYNAMIC_ENTRIES 256
#define MAX_SEARCHED (64 * MIB)

/* The words of a struct link_map. */
enum { BIAS, NAME, DYNAMIC, NEXT, PREVIOUS };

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

static void add_library(struct core_file *core, const struct elf_head *head, uint64_t bias,
                        const char *path) {
    const uint64_t page = core->page_size;
    Elf64_Phdr segment;
    path = arena_string(&core->paths, path);
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++) {
        struct mapping *mapping = segment.p_type == PT_LOAD ? ARRAY_PUSH(&core->files) : NULL;
        uint64_t address = bias + segment.p_vaddr;
        if (mapping)
            *mapping = (struct mapping){
                .range = {align_down(address, page), align_up(address + segment.p_filesz, page)},
                .file_offset = align_down(segment.p_offset, page),
                .path = path};
    }
}

/* For a library whose program headers are lost. The file must have its dynamic section there. */
static bool read_head_from_file(struct library_search *search, uint64_t link, const char *path,
                                struct elf_head *head) {
    struct expected_file expected = {.path = path,
                                     .begin = word_at(search->core, link + BIAS * WORD)};
    expected.head = core_file_read_head(search->core, expected.begin, head) ? head : NULL;
    AUTO_CLOSE int fd = find_mapped_file(search, &expected);
    uint64_t dynamic = word_at(search->core, link + DYNAMIC * WORD) - expected.begin;
    Elf64_Phdr segment;
    if (fd < 0 || !elf_head_read(fd, head))
        return false;
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++)
        if (segment.p_type == PT_DYNAMIC && segment.p_vaddr == dynamic)
            return true;
    warnings_add(search->warnings, "%s does not match the core; it is not used", path);
    return false;
}

static void add_link(struct core_file *core, struct library_search *search, uint64_t link) {
    char path[PATH_MAX] = "";
    core_file_read(core, word_at(core, link + NAME * WORD), path, sizeof path - 1);
    uint64_t bias = word_at(core, link + BIAS * WORD);
    struct elf_head head;
    bool has_segments =
        core_file_read_head(core, bias, &head) && !range_size(elf_head_moved_range(&head));
    if (path[0] == '/' && (has_segments || read_head_from_file(search, link, path, &head)))
        add_library(core, &head, bias, path);
}

static bool is_link(const struct core_file *core, uint64_t address, const uint64_t *words) {
    char first;
    return words[BIAS] && words[BIAS] % core->page_size == 0 &&
           words[DYNAMIC] - words[BIAS] - 1 < 2048 * MIB &&
           core_file_segment(core, words[DYNAMIC]) &&
           core_file_read(core, words[NAME], &first, 1) && first == '/' &&
           (word_at(core, words[NEXT] + PREVIOUS * WORD) == address ||
            word_at(core, words[PREVIOUS] + NEXT * WORD) == address);
}

/*
 * The list begins in the dynamic linker's data, which a truncated core loses. The launcher loads
 * libjvm later, so its entry is from malloc, in the heap that follows the program.
 */
static uint64_t surviving_link(const struct core_file *core) {
    uint64_t words[4 * KIB / WORD + PREVIOUS], searched = 0;
    struct elf_head head;
    bool follows_program = false;
    for (size_t i = 0; i < core->segments.count; i++) {
        const struct core_segment *segment = &core->segments.items[i];
        follows_program |= core_file_read_head(core, segment->range.begin, &head);
        for (uint64_t at = segment->range.begin;
             follows_program && at < segment->range.end && searched < MAX_SEARCHED;
             at += 4 * KIB, searched += 4 * KIB) {
            size_t count = core_file_read(core, at, words, sizeof words) / WORD;
            for (size_t j = 0; j + PREVIOUS < count; j++)
                if (is_link(core, at + j * WORD, words + j))
                    return at + j * WORD;
        }
    }
    return 0;
}

static void add_links(struct core_file *core, struct library_search *search, uint64_t link) {
    for (size_t i = 0; i < MAX_LIBRARIES; i++) {
        uint64_t previous = word_at(core, link + PREVIOUS * WORD);
        if (word_at(core, previous + NEXT * WORD) != link)
            break;
        link = previous;
    }
    for (size_t i = 0; link && i < MAX_LIBRARIES; i++, link = word_at(core, link + NEXT * WORD))
        add_link(core, search, link);
}

void core_files_from_link_map(struct core_file *core, struct library_search *search) {
    uint64_t link = 0, program = 0;
    struct elf_head head;
    for (size_t i = 0; !link && i < core->segments.count; i++)
        link = first_link(core, program = core->segments.items[i].range.begin);
    if (link && search->options.exe && core_file_read_head(core, program, &head))
        add_library(core, &head, word_at(core, link), search->options.exe);
    link = link ?: surviving_link(core);
    if (link)
        add_links(core, search, link);
}
