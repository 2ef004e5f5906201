#include "target/core/core_file.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>

#include "target/core/notes.h"

/* Larger figures are damage, not a sign of truncation. */
#define MAX_CORE_SIZE ((uint64_t)1 << 48)
#define MAX_SEGMENTS 4000000
#define HEADERS_PER_READ 256

/* For use between a shell's single quotes. */
static void escape_single_quotes(const char *text, char *escaped, size_t size) {
    static const char QUOTE[] = "'\"'\"'";
    char *out = escaped;
    for (; *text && out + sizeof QUOTE < escaped + size; text++)
        out = *text == '\'' ? stpcpy(out, QUOTE) : mempcpy(out, text, 1);
    *out = '\0';
}

static bool refuse_other_file(const struct elf_head *head, const char *path, struct error *error) {
    const size_t tar_magic_offset = 257;
    char quoted[PATH_MAX];
    escape_single_quotes(path, quoted, sizeof quoted);
    if (starts_with((const char *)head->bytes, "ProblemType: "))
        return error_set(error, ERROR_BAD_INPUT,
                         "%s is a report of apport; unpack it with `apport-unpack '%s' unpacked`, "
                         "and give --core unpacked/CoreDump",
                         path, quoted);
    if (starts_with((const char *)head->bytes, "JAVA PROFILE "))
        return error_set(error, ERROR_BAD_INPUT,
                         "%s is a heap dump and not a core dump; `jhsdb-c heap --hprof` reads it",
                         path);
    static const char BANNER[] = " the Java Runtime Environment";
    if (memmem(head->bytes, sizeof head->bytes, BANNER, strlen(BANNER)) && head->bytes[0] == '#')
        return error_set(
            error, ERROR_BAD_INPUT,
            "%s is an hs_err file and not a core dump; `jhsdb-c stack --core` reads it", path);
    if (starts_with((const char *)head->bytes + tar_magic_offset, "ustar"))
        return error_set(error, ERROR_BAD_INPUT,
                         "%s is a tar archive; pipe the core out of it: tar -xOf '%s' NAME | "
                         "jhsdb-c stack --core -",
                         path, quoted);
    return error_set(error, ERROR_BAD_INPUT, "%s is not a core dump: it is not an ELF file", path);
}

static const char *machine_name(const struct elf_head *head) {
    static const struct {
        uint16_t machine;
        const char *name;
    } NAMES[] = {
        {EM_386, "32-bit x86 (i386)"},
        {EM_ARM, "32-bit ARM"},
        {EM_PPC, "PowerPC"},
        {EM_PPC64, "PowerPC (ppc64)"},
        {EM_S390, "s390"},
        {EM_RISCV, "RISC-V"},
        {EM_MIPS, "MIPS"},
        {EM_SPARCV9, "SPARC"},
        {258, "LoongArch"},
        {EM_X86_64, "32-bit x86_64"},
        {EM_AARCH64, "32-bit or big-endian AArch64"},
    };
    uint16_t machine = head->header.e_machine;
    if (head->header.e_ident[EI_DATA] == ELFDATA2MSB)
        machine = __builtin_bswap16(machine);
    for (size_t i = 0; i < COUNT_OF(NAMES); i++)
        if (NAMES[i].machine == machine)
            return NAMES[i].name;
    return "an unknown architecture";
}

static bool check_header(const struct elf_head *head, const char *path, struct target *target,
                         struct error *error) {
    if (memcmp(head->bytes, ELFMAG, SELFMAG) != 0)
        return refuse_other_file(head, path, error);
    if (head->header.e_type != ET_CORE && head->header.e_type != __builtin_bswap16(ET_CORE))
        return error_set(error, ERROR_BAD_INPUT,
                         "%s is not a core dump: it is a program, a library or an object file",
                         path);
    target->arch = elf_head_valid(head) ? arch_for_machine(head->header.e_machine) : NULL;
    if (!target->arch)
        error_set(error, ERROR_UNSUPPORTED,
                  "%s is a core of %s; only x86_64 and AArch64 are supported", path,
                  machine_name(head));
    return target->arch != NULL;
}

static size_t segment_count(const struct core_file *core, const Elf64_Ehdr *header) {
    Elf64_Shdr first;
    if (header->e_phnum != PN_XNUM)
        return header->e_phnum;
    /* The real count is in a section header at the very end, which truncation takes first. */
    return pread(core->fd, &first, sizeof first, (off_t)header->e_shoff) == sizeof first
               ? MIN(first.sh_info, MAX_SEGMENTS)
               : MAX_SEGMENTS;
}

static bool add_segment(struct core_file *core, const Elf64_Phdr *header, struct target *target) {
    uint64_t held = header->p_offset < core->size ? core->size - header->p_offset : 0;
    held = MIN(held, header->p_filesz);
    if (header->p_filesz && header->p_offset < MAX_CORE_SIZE && header->p_filesz < MAX_CORE_SIZE)
        core->expected_size = MAX(core->expected_size, header->p_offset + header->p_filesz);
    if (header->p_type == PT_NOTE)
        return core_notes_read(core, (struct range){header->p_offset, header->p_offset + held},
                               target);
    if (header->p_type != PT_LOAD || header->p_vaddr + header->p_memsz <= header->p_vaddr)
        return true;
    struct core_segment *segment = ARRAY_PUSH(&core->segments);
    if (segment)
        *segment = (struct core_segment){{header->p_vaddr, header->p_vaddr + header->p_memsz},
                                         header->p_offset,
                                         MIN(header->p_filesz, header->p_memsz),
                                         MIN(held, header->p_memsz),
                                         header->p_flags};
    return segment != NULL;
}

/* Older debuggers write no mask. */
static void infer_signature_mask(const struct core_file *core, struct target *target) {
    if (core->segments.count)
        target_infer_signature_mask(target, core->capabilities,
                                    core->segments.items[core->segments.count - 1].range.end - 1);
}

static bool read_segments(struct core_file *core, const Elf64_Ehdr *elf, struct target *target) {
    Elf64_Phdr headers[HEADERS_PER_READ];
    ssize_t filled = 0;
    uint64_t table_end = UINT64_MAX; /* it cannot overlap what it describes */
    size_t count = segment_count(core, elf);
    bool has_notes = false;
    for (uint64_t i = 0, at = elf->e_phoff; i < count && at < table_end;
         i++, at += sizeof *headers) {
        if (i % HEADERS_PER_READ == 0)
            filled = pread(core->fd, headers, sizeof headers, (off_t)at);
        if ((size_t)MAX(filled, 0) / sizeof *headers <= i % HEADERS_PER_READ) {
            core->expected_size = MAX(core->expected_size, core->size + 1);
            break;
        }
        Elf64_Phdr header = headers[i % HEADERS_PER_READ];
        if (header.p_offset > at && header.p_filesz)
            table_end = MIN(table_end, header.p_offset);
        if (header.p_type == PT_NOTE && has_notes)
            continue;
        has_notes |= header.p_type == PT_NOTE;
        if (!add_segment(core, &header, target))
            return false;
    }
    sort_by_address(core->segments.items, core->segments.count, sizeof(struct core_segment));
    infer_signature_mask(core, target);
    return true;
}

bool core_file_open(struct core_file *core, const struct seekable_input *input,
                    struct target *target, struct error *error) {
    const char *path = input->name;
    struct elf_head head;
    *core = (struct core_file){.fd = fcntl(input->fd, F_DUPFD_CLOEXEC, 0),
                               .size = input->size,
                               .written = input->written,
                               .page_size = 4 * KIB};
    if (core->fd < 0)
        return error_set(error, ERROR_SYSTEM, "cannot open %s: %s", path, strerror(errno));
    if (!elf_head_read(core->fd, &head))
        return error_set(error, ERROR_BAD_INPUT,
                         "%s is empty: check `ulimit -c` and the free space where it was written",
                         path);
    if (core->size < sizeof head.header &&
        memcmp(head.bytes, ELFMAG, MIN(core->size, SELFMAG)) == 0)
        return error_set(error, ERROR_BAD_DATA, "%s is truncated: not even its header is whole",
                         path);
    return check_header(&head, path, target, error) &&
           (read_segments(core, &head.header, target) || error_no_memory(error));
}

void core_file_close(struct core_file *core) {
    close_variable(&core->fd);
    free(core->segments.items);
    free(core->files.items);
    arena_clear(&core->paths);
}

const struct core_segment *core_file_segment(const struct core_file *core, uint64_t address) {
    return find_containing(core->segments.items, core->segments.count, sizeof(struct core_segment),
                           address);
}

bool core_file_read_head(const struct core_file *core, uint64_t address, struct elf_head *head) {
    memset(head->moved_segments, 0, sizeof head->moved_segments);
    return core_file_read(core, address, head->bytes, sizeof head->bytes) == sizeof head->bytes &&
           elf_head_valid(head);
}

size_t core_file_read(const struct core_file *core, uint64_t address, void *buffer, size_t size) {
    const struct core_segment *segment = core_file_segment(core, address);
    uint64_t skipped = segment ? address - segment->range.begin : 0;
    if (!segment || skipped >= segment->held)
        return 0;
    ssize_t done = pread(core->fd, buffer, MIN(size, segment->held - skipped),
                         (off_t)(segment->offset + skipped));
    return (size_t)MAX(done, 0);
}
