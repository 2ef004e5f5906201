/* The input is an ELF file: its first page, its sections and its two symbol tables. */
#include "fuzz.h"
#include "native/symbol_table.h"

static void read_head(const uint8_t *data, size_t size) {
    struct elf_head head = {0};
    char build_id[2 * MAX_BUILD_ID + 1];
    memcpy(head.bytes, data, MIN(size, sizeof head.bytes));
    elf_head_build_id(&head, build_id);
    assert(strspn(build_id, "0123456789abcdef") == strlen(build_id));
    assert(elf_head_same_build(&head, &head));
}

static void read_symbols(struct symbol_table table) {
    Elf64_Sym symbol;
    for (size_t i = 0; i < table.count; i++)
        if (symbol_table_get(&table, i, &symbol))
            assert(symbol.st_name + strlen(table.strings + symbol.st_name) < table.strings_size);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    read_head(data, size);
    struct elf_image image;
    void *bytes = size ? malloc(size) : NULL;
    elf_version(EV_CURRENT);
    if (!bytes || !elf_image_adopt(&image, memcpy(bytes, data, size), size))
        return 0;
    read_symbols(symbol_table_full(&image));
    read_symbols(symbol_table_exported(&image, 0));
    read_symbols(symbol_table_exported(&image, 0x100));
    elf_image_close(&image);
    return 0;
}
