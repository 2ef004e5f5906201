#include "native/symbol_table.h"

static struct symbol_table make_table(struct cursor symbols, size_t count, struct cursor strings) {
    if (symbols.failed || strings.failed || !strings.left || strings.next[strings.left - 1])
        return (struct symbol_table){0};
    return (struct symbol_table){symbols.next, MIN(count, symbols.left / sizeof(Elf64_Sym)),
                                 (const char *)strings.next, strings.left};
}

struct symbol_table symbol_table_full(const struct elf_image *image) {
    return make_table(elf_image_section(image, ".symtab"), SIZE_MAX,
                      elf_image_section(image, ".strtab"));
}

struct segments {
    const Elf64_Phdr *items;
    size_t count;
    struct cursor file;
};

/* The file's bytes from a link-time address on. */
static struct cursor bytes_at(const struct segments *segments, uint64_t address) {
    struct cursor bytes = segments->file;
    for (size_t i = 0; i < segments->count; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, segments->items + i, sizeof segment);
        if (segment.p_type == PT_LOAD && address - segment.p_vaddr < segment.p_filesz) {
            cursor_take(&bytes, segment.p_offset + (address - segment.p_vaddr));
            return bytes;
        }
    }
    return (struct cursor){.failed = true};
}

/* The dynamic segment does not give the count: the end of the last hash chain does. */
static size_t count_by_gnu_hash(struct cursor hash) {
    size_t bucket_count = cursor_number(&hash, 4), first_hashed = cursor_number(&hash, 4);
    size_t bloom_words = cursor_number(&hash, 4), last = 0;
    cursor_take(&hash, 4 + bloom_words * WORD);
    for (size_t i = 0; i < bucket_count && !hash.failed; i++) {
        size_t chain = cursor_number(&hash, 4);
        last = MAX(last, chain);
    }
    if (last < first_hashed)
        return first_hashed;
    cursor_take(&hash, (last - first_hashed) * 4);
    while (!(cursor_number(&hash, 4) & 1) && !hash.failed)
        last++;
    return hash.failed ? 0 : last + 1;
}

static struct symbol_table read_dynamic(const struct segments *segments, struct cursor entries,
                                        uint64_t bias) {
    struct cursor symbols = {0}, strings = {0};
    size_t count = 0, strings_size = 0;
    for (uint64_t tag; (tag = cursor_number(&entries, WORD)) != DT_NULL;) {
        uint64_t value = cursor_number(&entries, WORD);
        /* In memory, glibc has added the bias to these (elf/get-dynamic-info.h). */
        struct cursor bytes = bytes_at(segments, value >= bias ? value - bias : value);
        if (tag == DT_SYMTAB)
            symbols = bytes;
        else if (tag == DT_STRTAB)
            strings = bytes;
        else if (tag == DT_STRSZ)
            strings_size = value;
        else if (tag == DT_GNU_HASH)
            count = count_by_gnu_hash(bytes);
        else if (tag == DT_HASH)
            count = cursor_number(&bytes, WORD) >> 32;
    }
    strings.left = MIN(strings.left, strings_size);
    return make_table(symbols, count, strings);
}

struct symbol_table symbol_table_exported(const struct elf_image *image, uint64_t bias) {
    struct segments segments = {.items = elf64_getphdr(image->elf)};
    if (!segments.items || elf_getphdrnum(image->elf, &segments.count) != 0)
        return (struct symbol_table){0};
    segments.file.next = (const uint8_t *)elf_rawfile(image->elf, &segments.file.left);
    for (size_t i = 0; i < segments.count; i++) {
        Elf64_Phdr segment;
        memcpy(&segment, segments.items + i, sizeof segment);
        if (segment.p_type == PT_DYNAMIC)
            return read_dynamic(&segments, bytes_at(&segments, segment.p_vaddr), bias);
    }
    return (struct symbol_table){0};
}
