#include "target/core/library_match.h"

#include "target/initial_image.h"

static const uint8_t *bytes_at(const struct initial_image *image, uint64_t address) {
    return (const uint8_t *)image->memory.buffer + (address - image->memory.address);
}

/* Only pointers into the library itself are certain: the loader writes others as it pleases. */
static bool has_same_pointers(const struct core_file *core, const struct initial_image *image) {
    struct range whole = {image->memory.address, image->memory.address + image->memory.done};
    uint64_t expected, found;
    for (uint64_t at = align_up(image->relro.begin, WORD);
         whole.begin && at < image->relro.end && span_read(&image->memory, at, &expected, WORD);
         at += WORD)
        if (range_contains(whole, expected) && core_file_read(core, at, &found, WORD) == WORD &&
            found != expected)
            return false;
    return true;
}

static enum library_match match_range(const struct core_file *core,
                                      const struct initial_image *image, struct range range) {
    enum library_match match = MATCH_WITH_CODE;
    uint8_t page[4 * KIB];
    for (size_t size; range_size(range); range.begin += size) {
        size = MIN(range_size(range), sizeof page - range.begin % sizeof page);
        size_t held = core_file_read(core, range.begin, page, size);
        if (memcmp(page, bytes_at(image, range.begin), held) != 0)
            return MATCH_NONE;
        match = held < size ? MATCH_WITHOUT_CODE : match;
    }
    return match;
}

enum library_match match_loaded_library(const struct core_file *core, uint64_t begin, int fd) {
    struct elf_head head;
    AUTO_INITIAL_IMAGE struct initial_image image = {0};
    if (!elf_head_read(fd, &head))
        return MATCH_NONE;
    uint64_t bias = head.header.e_type == ET_DYN ? begin : 0;
    if (!initial_image_load(&image, fd, bias, false) || !has_same_pointers(core, &image))
        return MATCH_NONE;
    enum library_match match = MATCH_WITH_CODE;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_flags & PF_W)
            continue;
        /* Stripping changes the ELF header. */
        uint64_t first = bias + segment.p_vaddr,
                 skipped = segment.p_offset ? 0 : sizeof head.header;
        enum library_match part =
            match_range(core, &image, (struct range){first + skipped, first + segment.p_filesz});
        if (part == MATCH_NONE || segment.p_flags & PF_X)
            match = MIN(match, part);
    }
    return match;
}

bool load_the_same(int fd, int other_fd) {
    AUTO_INITIAL_IMAGE struct initial_image one = {0};
    AUTO_INITIAL_IMAGE struct initial_image other = {0};
    size_t skipped = sizeof(Elf64_Ehdr);
    return initial_image_load(&one, fd, 0, false) &&
           initial_image_load(&other, other_fd, 0, false) && one.memory.done == other.memory.done &&
           one.memory.done > skipped &&
           memcmp(bytes_at(&one, skipped), bytes_at(&other, skipped), one.memory.done - skipped) ==
               0;
}
