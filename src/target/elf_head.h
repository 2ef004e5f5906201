/* The first page of an ELF file. It is mapped, and dumped in cores, so it tells what was loaded. */
#pragma once

#include <elf.h>

#include "base/util.h"

#define MAX_BUILD_ID 64
#define MAX_MOVED_SEGMENTS 32

struct elf_head {
    union {
        Elf64_Ehdr header;
        uint8_t bytes[4 * KIB];
    };
    /* patchelf may have moved the program headers out of that page. Zeros until they are read. */
    Elf64_Phdr moved_segments[MAX_MOVED_SEGMENTS];
};

/* Pads a short file with zeros, as mapping it does. */
bool elf_head_read(int fd, struct elf_head *head);

/* Whether it begins a 64-bit little-endian ELF file. */
bool elf_head_valid(const struct elf_head *head);

/* The part of the file to read into `moved_segments`; usually empty. */
struct range elf_head_moved_range(const struct elf_head *head);

/* False once `index` is past the last program header. */
bool elf_head_segment(const struct elf_head *head, size_t index, Elf64_Phdr *segment);

/* Writes it in hexadecimal; "" if there is none. */
void elf_head_build_id(const struct elf_head *head, char text[2 * MAX_BUILD_ID + 1]);

/* By build-id, or without one by the whole page. */
bool elf_head_same_build(const struct elf_head *loaded, const struct elf_head *file);
