/* An ELF file, from disk or rebuilt from a target's memory. A zeroed struct is a closed image. */
#pragma once

#include <libelf.h>

#include "base/cursor.h"
#include "target/elf_head.h"
#include "target/target.h"

struct elf_image {
    Elf *elf;
    void *bytes; /* if it is not a mapped file */
    size_t debug_info_size;
    struct Dwarf *dwarf;
    bool dwarf_tried;
};

/* The descriptor may be closed afterwards. */
bool elf_image_open(struct elf_image *image, int fd);

/* Takes over `bytes`, which came from malloc. */
bool elf_image_adopt(struct elf_image *image, void *bytes, size_t size);

/* Has the loaded segments, so exported symbols and .eh_frame, but no sections. */
bool elf_image_from_memory(struct elf_image *image, struct target *target,
                           const struct elf_head *head, uint64_t bias);

void elf_image_close(struct elf_image *image);

/* A section's bytes as stored. Empty if there is no such section. */
struct cursor elf_image_section(const struct elf_image *image, const char *name);

/* NULL if it has none. This unpacks compressed sections, which can take seconds. */
struct Dwarf *elf_image_dwarf(struct elf_image *image);
