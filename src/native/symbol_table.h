/* The two symbol tables of an ELF image. One that is absent or damaged is empty. */
#pragma once

#include "native/elf_image.h"

struct symbol_table {
    const uint8_t *symbols; /* Elf64_Sym records, perhaps unaligned */
    size_t count;
    const char *strings; /* ends with a NUL */
    size_t strings_size;
};

struct symbol_table symbol_table_full(const struct elf_image *image);

/* Found through the dynamic segment, so it needs no section headers. */
struct symbol_table symbol_table_exported(const struct elf_image *image, uint64_t bias);

/* False unless the entry is a named, defined function or object. */
static inline bool symbol_table_get(const struct symbol_table *table, size_t index,
                                    Elf64_Sym *symbol) {
    memcpy(symbol, table->symbols + index * sizeof *symbol, sizeof *symbol);
    unsigned type = ELF64_ST_TYPE(symbol->st_info);
    return (type == STT_FUNC || type == STT_OBJECT || type == STT_GNU_IFUNC ||
            (type == STT_NOTYPE && symbol->st_size)) &&
           symbol->st_shndx != SHN_UNDEF && symbol->st_shndx != SHN_ABS && symbol->st_name &&
           symbol->st_name < table->strings_size;
}
