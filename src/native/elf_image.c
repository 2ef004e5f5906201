#include "native/elf_image.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#define MAX_IMAGE_SIZE (512 * MIB)

bool elf_image_open(struct elf_image *image, int fd) {
    *image = (struct elf_image){.elf = elf_begin(fd, ELF_C_READ_MMAP, NULL)};
    if (!elf64_getehdr(image->elf) || elf_cntl(image->elf, ELF_C_FDREAD) != 0)
        elf_image_close(image);
    image->debug_info_size = elf_image_section(image, ".debug_info").left;
    return image->elf != NULL;
}

bool elf_image_adopt(struct elf_image *image, void *bytes, size_t size) {
    *image = (struct elf_image){.elf = elf_memory(bytes, size), .bytes = bytes};
    if (!elf64_getehdr(image->elf))
        elf_image_close(image);
    return image->elf != NULL;
}

bool elf_image_from_memory(struct elf_image *image, struct target *target,
                           const struct elf_head *head, uint64_t bias) {
    Elf64_Phdr segment;
    size_t size = sizeof head->bytes;
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (segment.p_offset > MAX_IMAGE_SIZE || segment.p_filesz > MAX_IMAGE_SIZE)
            return false;
        size = MAX(size, segment.p_offset + segment.p_filesz);
    }
    uint8_t *bytes = calloc(1, size);
    if (!bytes)
        return false;
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || segment.p_offset + segment.p_filesz > size)
            continue;
        struct span span = target_read_span(target, bias + segment.p_vaddr,
                                            bytes + segment.p_offset, segment.p_filesz);
        /* The image ends where the bytes do, so that what is missing is not taken for zeros. */
        if (span.done < span.size)
            size = MAX(segment.p_offset + span.done, sizeof head->bytes);
    }
    Elf64_Ehdr header = head->header;
    header.e_shoff = header.e_shnum = header.e_shstrndx = 0;
    memcpy(bytes, &header, sizeof header);
    return elf_image_adopt(image, bytes, size);
}

void elf_image_close(struct elf_image *image) {
    dwarf_end(image->dwarf);
    elf_end(image->elf);
    free(image->bytes);
    *image = (struct elf_image){0};
}

struct cursor elf_image_section(const struct elf_image *image, const char *name) {
    size_t names;
    if (!image->elf || elf_getshdrstrndx(image->elf, &names) != 0)
        return (struct cursor){0};
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        GElf_Shdr header;
        const char *its_name =
            gelf_getshdr(section, &header) ? elf_strptr(image->elf, names, header.sh_name) : NULL;
        if (!its_name || strcmp(its_name, name) != 0)
            continue;
        const Elf_Data *data = elf_rawdata(section, NULL);
        if (data && data->d_buf)
            return cursor_over(data->d_buf, data->d_size);
    }
    return (struct cursor){0};
}

struct Dwarf *elf_image_dwarf(struct elf_image *image) {
    if (!image->dwarf_tried && image->elf)
        image->dwarf = dwarf_begin_elf(image->elf, DWARF_C_READ, NULL);
    image->dwarf_tried = true;
    return image->dwarf;
}
