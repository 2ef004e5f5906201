#include "target/initial_image.h"

#define MAX_IMAGE_SIZE (2048 * MIB)

/* DT_RELRSZ and DT_RELR, which older C libraries do not name. */
enum { TAG_PACKED_SIZE = 35, TAG_PACKED = 36, TAG_COUNT };

struct loading {
    struct initial_image *image;
    uint64_t bias, tags[TAG_COUNT];
    bool binds_own_symbols;
};

void initial_image_store(struct initial_image *image, uint64_t address, uint64_t value,
                         size_t size) {
    uint64_t offset = address - image->memory.address;
    if (offset < image->memory.done && size <= MIN(image->memory.done - offset, WORD))
        memcpy((char *)image->memory.buffer + offset, &value, size);
}

static bool read_at(const struct loading *loading, uint64_t offset, void *buffer, size_t size) {
    return span_read(&loading->image->memory, loading->bias + offset, buffer, size);
}

/* Of the kinds without a symbol, all but the relative one are for TLS, or choose a function. */
static uint64_t relocated_value(const struct loading *loading, const Elf64_Rela *entry,
                                uint32_t relative_type) {
    if (ELF64_R_TYPE(entry->r_info) == relative_type)
        return loading->bias + (uint64_t)entry->r_addend;
    Elf64_Sym symbol;
    uint64_t at = loading->tags[DT_SYMTAB] + ELF64_R_SYM(entry->r_info) * sizeof symbol;
    return loading->binds_own_symbols && read_at(loading, at, &symbol, sizeof symbol) &&
                   symbol.st_shndx != SHN_UNDEF && ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT
               ? loading->bias + symbol.st_value + (uint64_t)entry->r_addend
               : UNKNOWN_WORD;
}

static void relocate(const struct loading *loading, const struct arch *arch, int table, int size) {
    Elf64_Rela entry;
    for (uint64_t i = 0; i < loading->tags[size] &&
                         read_at(loading, loading->tags[table] + i, &entry, sizeof entry);
         i += sizeof entry)
        if (entry.r_info)
            initial_image_store(loading->image, loading->bias + entry.r_offset,
                                relocated_value(loading, &entry, arch->relative_relocation), WORD);
}

/* An even entry is an address. An odd one has a bit for each of the 63 words that follow. */
static void relocate_packed(const struct loading *loading) {
    uint64_t entry, next = 0, word;
    for (uint64_t i = 0; i < loading->tags[TAG_PACKED_SIZE] &&
                         read_at(loading, loading->tags[TAG_PACKED] + i, &entry, WORD);
         i += WORD) {
        uint64_t at = entry & 1 ? next : entry;
        next = at + (entry & 1 ? 63 : 1) * WORD;
        for (uint64_t bits = entry & 1 ? entry >> 1 : 1; bits; bits >>= 1, at += WORD)
            if (bits & 1 && read_at(loading, at, &word, WORD))
                initial_image_store(loading->image, loading->bias + at, loading->bias + word, WORD);
    }
}

static bool place_segments(struct span *memory, int fd, const struct elf_head *head) {
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (MAX(segment.p_vaddr, segment.p_memsz) > MAX_IMAGE_SIZE ||
            segment.p_filesz > segment.p_memsz)
            return false;
        memory->size = MAX(memory->size, segment.p_vaddr + segment.p_memsz);
    }
    memory->buffer = calloc(memory->size + 1, 1);
    for (size_t i = 0; memory->buffer && elf_head_segment(head, i, &segment); i++)
        if (segment.p_type == PT_LOAD &&
            pread(fd, (char *)memory->buffer + segment.p_vaddr, segment.p_filesz,
                  (off_t)segment.p_offset) != (ssize_t)segment.p_filesz)
            return false;
    memory->done = memory->buffer ? memory->size : 0;
    return memory->done;
}

bool initial_image_load(struct initial_image *image, int fd, uint64_t bias,
                        bool binds_own_symbols) {
    *image = (struct initial_image){.memory.address = bias};
    struct elf_head head;
    const struct arch *arch =
        elf_head_read(fd, &head) ? arch_for_machine(head.header.e_machine) : NULL;
    if (!arch || !place_segments(&image->memory, fd, &head))
        return false;
    struct loading loading = {image, bias, .binds_own_symbols = binds_own_symbols};
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&head, i, &segment); i++) {
        uint64_t begin = bias + segment.p_vaddr;
        if (segment.p_type == PT_GNU_RELRO)
            image->relro = (struct range){begin, begin + segment.p_memsz};
        Elf64_Dyn entry;
        for (uint64_t at = segment.p_vaddr;
             segment.p_type == PT_DYNAMIC && read_at(&loading, at, &entry, sizeof entry) &&
             entry.d_tag != DT_NULL;
             at += sizeof entry)
            if ((uint64_t)entry.d_tag < TAG_COUNT)
                loading.tags[entry.d_tag] = entry.d_un.d_val;
    }
    relocate_packed(&loading);
    relocate(&loading, arch, DT_RELA, DT_RELASZ);
    relocate(&loading, arch, DT_JMPREL, DT_PLTRELSZ);
    uint64_t constructors = bias + loading.tags[DT_INIT_ARRAY];
    image->constructors =
        (struct range){constructors, constructors + loading.tags[DT_INIT_ARRAYSZ]};
    return true;
}

void initial_image_clear(struct initial_image *image) {
    free(image->memory.buffer);
    *image = (struct initial_image){0};
}
