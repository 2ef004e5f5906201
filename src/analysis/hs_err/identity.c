/* Whether a file is the one that the JVM had loaded. One contradiction outweighs all agreement. */
#include <signal.h>
#include <sys/stat.h>

#include "analysis/hs_err/libraries.h"
#include "native/symbols.h"

/* In another build, a return address follows a call by chance about one time in twenty. */
#define ENOUGH_AGREEMENTS 4
#define ENOUGH_BYTES 32

struct comparison {
    const struct hs_err *report;
    const struct library *library;
    struct library_file *file;
    const char *contradiction, *proof;
    size_t agreements;
};

bool has_return_address(const struct library *library, uint64_t offset) {
    for (size_t i = 0; i < library->sightings.count; i++)
        if (library->sightings.items[i].offset == offset &&
            library->sightings.items[i].is_return_address)
            return true;
    return false;
}

time_t time_of_crash(const struct hs_err *report) {
    struct tm time = {.tm_isdst = -1};
    const char *zone = report->time_zone;
    if (!report->time || !zone || !strptime(report->time, "%a %b %d %T %Y", &time))
        return 0;
    if (strcmp(zone, "UTC") == 0 || strcmp(zone, "GMT") == 0)
        return timegm(&time);
    time_t local = mktime(&time);
    return local > 0 && strcmp(time.tm_zone, zone) == 0 ? local : 0;
}

static bool ends_page(uint64_t mapping_end, uint64_t end) {
    return mapping_end == align_up(end, 4 * KIB) || mapping_end == align_up(end, 16 * KIB) ||
           mapping_end == align_up(end, 64 * KIB);
}

/* Code that was moved to huge pages is anonymous. */
static bool maps(const struct hs_err_mapping *mapping, uint64_t address, uint64_t offset) {
    return mapping &&
           (!mapping->path || mapping->file_offset + (address - mapping->range.begin) == offset);
}

static void compare_segments(struct comparison *it) {
    const struct module *module = it->file->module;
    const struct hs_err *report = it->report;
    if (!it->library->mapping)
        return;
    uint64_t listed_end = report->mappings.items[report->mappings.count - 1].range.end;
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        uint64_t begin = module->bias + segment.p_vaddr, end = begin + segment.p_filesz;
        if (segment.p_type != PT_LOAD || !segment.p_filesz)
            continue;
        if (end > listed_end && !report->has_all_mappings)
            return;
        const struct hs_err_mapping *last = hs_err_mapping_at(report, end - 1);
        if (!maps(hs_err_mapping_at(report, begin), begin, segment.p_offset) ||
            !maps(last, end - 1, segment.p_offset + segment.p_filesz - 1) ||
            (segment.p_flags & PF_X && (!last->executable || !ends_page(last->range.end, end))))
            it->contradiction = "its segments are not those of the mappings";
    }
    it->agreements++;
}

static void compare_instructions(struct comparison *it) {
    const struct hs_err_dump *dump = &it->report->instructions;
    size_t same = 0;
    for (size_t i = 0; it->library->range.begin && i < dump->size; i++) {
        uint8_t byte;
        if (!target_has_code_at(&it->file->target, dump->address + i) ||
            !target_read(&it->file->target, dump->address + i, &byte, 1))
            continue;
        if (byte != dump->bytes[i])
            it->contradiction = "it has other instructions around the pc";
        same++;
    }
    if (same >= ENOUGH_BYTES)
        it->proof = "it has the same instructions around the pc";
}

/* A file that is overwritten keeps its inode, and a new one may get that of one that is gone. */
static void compare_inode(struct comparison *it) {
    const struct hs_err_mapping *mapping = it->library->mapping;
    struct stat status;
    if (mapping && !mapping->deleted && fstat(it->file->fd, &status) == 0 &&
        status.st_ino == mapping->inode &&
        (double)status.st_ctime + 1 <= (double)time_of_crash(it->report) - it->report->uptime)
        it->proof = "it has the same inode, and has not changed since the JVM started";
}

static bool has_text(const struct library_file *file, const char *text) {
    size_t size;
    Elf *elf = module_image(file->module)->elf;
    const char *bytes = elf ? elf_rawfile(elf, &size) : NULL;
    return bytes && memmem(bytes, size, text, strlen(text));
}

/* True if that settles it. */
static bool compare_vm_version(struct comparison *it) {
    const char *version = it->report->vm_info ?: it->report->vm_release;
    if (strcmp(it->library->name, "libjvm.so") != 0 || !version)
        return false;
    if (!has_text(it->file, version))
        it->contradiction = "it is of another build of the JVM";
    else if (it->report->vm_info)
        it->proof = "it has the same version and time of build";
    return it->report->vm_info;
}

static bool read_zeros(void *context, uint64_t address, void *buffer, size_t size) {
    (void)context, (void)address;
    memset(buffer, 0, size);
    return true;
}

static void compare_return_address(struct comparison *it, uint64_t pc) {
    const struct arch *arch = it->file->target.arch;
    struct reader code = target_reader(&it->file->target);
    struct registers registers = {.pc = pc, .known = UINT32_MAX};
    uint64_t callee;
    if (target_has_code_at(&it->file->target, pc - 1) && arch->follows_call(code, pc, &callee))
        it->agreements++;
    else if (!arch->leave_signal_frame(code, (struct reader){read_zeros, NULL}, &registers))
        it->contradiction = "a return address follows no call in it";
}

/* Demanglers differ in how they spell arguments, and a function may have several names. */
static void compare_name(struct comparison *it, uint64_t address, const struct sighting *seen) {
    struct module *module = it->file->module;
    struct symbol symbol;
    if (!module_symbol_at(module, address, &symbol))
        return;
    size_t length = strcspn(symbol.name, "(");
    uint64_t start = address - seen->name_offset;
    if (symbol.address == start &&
        ((length == strcspn(seen->name, "(") && strncmp(symbol.name, seen->name, length) == 0) ||
         module_find_symbol(module, seen->name) == start ||
         module_find_demangled(module, seen->name) == start))
        it->agreements += !seen->is_return_address;
    else
        it->contradiction = "it has another function where the report names one";
}

static bool is_repeated(const struct library *library, size_t index) {
    for (size_t i = 0; i < index; i++)
        if (library->sightings.items[i].offset == library->sightings.items[index].offset)
            return true;
    return false;
}

static void compare_sightings(struct comparison *it) {
    const struct library *library = it->library;
    /* The JVM took its names from whichever file then had the path. */
    bool trusts_names = !library->mapping || !library->mapping->deleted;
    for (size_t i = 0; i < library->sightings.count && !it->contradiction; i++) {
        const struct sighting *seen = &library->sightings.items[i];
        uint64_t address = it->file->module->range.begin + seen->offset;
        if (is_repeated(library, i))
            continue;
        if (seen->is_return_address)
            compare_return_address(it, address);
        if (seen->name && trusts_names)
            compare_name(it, address, seen);
    }
}

/*
 * Without frame pointers the JVM lists no callers, but their return addresses are on the stack.
 * Other pointers to code may be there too, so one that follows no call only spoils this count.
 */
static void compare_stack_words(struct comparison *it) {
    const struct hs_err_dump *top = &it->report->stack_top;
    struct target *target = &it->file->target;
    size_t count = 0;
    for (size_t at = 0; it->library->range.begin && at + WORD <= top->size; at += WORD) {
        uint64_t word, callee;
        struct symbol symbol;
        memcpy(&word, top->bytes + at, WORD);
        word = unsigned_address(target->arch, word);
        if (!target_has_code_at(target, word) || memmem(top->bytes, at, &word, ADDRESS_BITS / 8) ||
            has_return_address(it->library, word - it->library->range.begin) ||
            (module_symbol_at(it->file->module, word, &symbol) && symbol.address == word))
            continue;
        if (!target->arch->follows_call(target_reader(target), word, &callee))
            return;
        count++;
    }
    it->agreements += count;
}

enum identity compare_library(const struct hs_err *report, const struct library *library,
                              struct library_file *file, const char **reason) {
    struct comparison it = {report, library, .file = file};
    if (report->arch && report->arch != file->target.arch) {
        *reason = "it is for another processor";
        return FILE_DIFFERS;
    }
    compare_segments(&it);
    compare_inode(&it);
    compare_instructions(&it);
    if (!compare_vm_version(&it))
        compare_sightings(&it);
    if (!it.proof && !it.contradiction)
        compare_stack_words(&it);
    if (!it.proof && it.agreements >= ENOUGH_AGREEMENTS)
        it.proof = "it agrees with the report's return addresses and names";
    *reason = it.contradiction ?: it.proof ?: "the text has too little to compare it with";
    return it.contradiction ? FILE_DIFFERS : it.proof ? FILE_SAME : FILE_UNCHECKED;
}
