#include "target/elf_head.h"

#include "target/elf_note.h"

bool elf_head_read(int fd, struct elf_head *head) {
    memset(head, 0, sizeof *head);
    if (pread(fd, head->bytes, sizeof head->bytes, 0) <= 0)
        return false;
    struct range moved = elf_head_moved_range(head);
    return !range_size(moved) ||
           pread(fd, head->moved_segments, range_size(moved), (off_t)moved.begin) >= 0;
}

struct range elf_head_moved_range(const struct elf_head *head) {
    uint64_t begin = head->header.e_phoff;
    if (!elf_head_valid(head) || begin < sizeof head->bytes || begin > INT64_MAX / 2)
        return (struct range){0};
    return (struct range){begin, begin + MIN(head->header.e_phnum, MAX_MOVED_SEGMENTS) *
                                             sizeof(Elf64_Phdr)};
}

bool elf_head_valid(const struct elf_head *head) {
    return memcmp(head->header.e_ident, ELFMAG, SELFMAG) == 0 &&
           head->header.e_ident[EI_CLASS] == ELFCLASS64 &&
           head->header.e_ident[EI_DATA] == ELFDATA2LSB;
}

bool elf_head_segment(const struct elf_head *head, size_t index, Elf64_Phdr *segment) {
    struct cursor input = cursor_over(head->bytes, sizeof head->bytes);
    if (head->header.e_phoff < sizeof head->bytes)
        cursor_take(&input, head->header.e_phoff);
    else
        input = cursor_over(head->moved_segments, sizeof head->moved_segments);
    cursor_take(&input, index * sizeof *segment);
    const uint8_t *bytes = cursor_take(&input, sizeof *segment);
    if (!bytes || !elf_head_valid(head) || index >= head->header.e_phnum)
        return false;
    memcpy(segment, bytes, sizeof *segment);
    return true;
}

void elf_head_build_id(const struct elf_head *head, char text[2 * MAX_BUILD_ID + 1]) {
    Elf64_Phdr segment;
    text[0] = '\0';
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++) {
        struct cursor notes = cursor_over(head->bytes, sizeof head->bytes);
        cursor_take(&notes, segment.p_offset);
        notes.left = segment.p_type == PT_NOTE ? MIN(notes.left, segment.p_filesz) : 0;
        for (struct elf_note note; elf_note_next(&notes, &note);) {
            if (note.type != NT_GNU_BUILD_ID || !elf_note_is_from(&note, "GNU"))
                continue;
            for (size_t j = 0; j < MIN(note.content.left, MAX_BUILD_ID); j++)
                (void)snprintf(text + 2 * j, 3, "%02x", note.content.next[j]);
            return;
        }
    }
}

bool elf_head_same_build(const struct elf_head *loaded, const struct elf_head *file) {
    char loaded_id[2 * MAX_BUILD_ID + 1], file_id[2 * MAX_BUILD_ID + 1];
    elf_head_build_id(loaded, loaded_id);
    elf_head_build_id(file, file_id);
    if (*loaded_id && *file_id)
        return strcmp(loaded_id, file_id) == 0;
    /* Stripping changes only where the section headers are. */
    size_t start = sizeof(Elf64_Ehdr);
    return memcmp(loaded->bytes, file->bytes, offsetof(Elf64_Ehdr, e_shoff)) == 0 &&
           memcmp(loaded->bytes + start, file->bytes + start, sizeof file->bytes - start) == 0;
}
