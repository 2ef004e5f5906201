/* Files that were cut short or written over while the JVM had them mapped. */
#include <sys/stat.h>

#include "analysis/crash/crash_reader.h"
#include "base/text.h"

#define MOST_DYNAMIC_ENTRIES 256
#define MOST_FRAMES 64

static struct changed_file file_of(struct target *target, const struct mapping *mapping,
                                   struct arena *arena) {
    struct stat status;
    AUTO_CLOSE int fd =
        mapping->deleted ? -1 : target->operations->open_file(target, mapping->path);
    bool has_size = fd >= 0 && fstat(fd, &status) == 0;
    return (struct changed_file){text_from_utf8(arena, mapping->path, strlen(mapping->path)),
                                 .has_size = has_size,
                                 .size = has_size ? (uint64_t)status.st_size : 0};
}

/* The kernel lists shared anonymous memory and huge pages as deleted files too. */
static bool is_of_a_file(const struct mapping *mapping) {
    return mapping && mapping->path && mapping->path[0] == '/' &&
           !starts_with(mapping->path, "/dev/zero") &&
           !starts_with(mapping->path, "/anon_hugepage") && !starts_with(mapping->path, "/SYSV") &&
           !starts_with(mapping->path, "/memfd:");
}

enum relocation { RELOCATION_UNKNOWN, RELOCATED, NOT_RELOCATED };

/* glibc's loader adds the bias to the addresses in a dynamic section (get-dynamic-info.h). */
static enum relocation relocation_of(struct view *view, const struct module *module) {
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        if (segment.p_type != PT_DYNAMIC || !(segment.p_flags & PF_W) || !module->bias)
            continue;
        for (uint64_t j = 0; j < MIN(segment.p_memsz / sizeof(Elf64_Dyn), MOST_DYNAMIC_ENTRIES);
             j++) {
            Elf64_Dyn entry;
            if (!memory_read(&view->memory, module->bias + segment.p_vaddr + j * sizeof entry,
                             &entry, sizeof entry))
                return RELOCATION_UNKNOWN;
            if (entry.d_tag == DT_STRTAB && entry.d_un.d_ptr >= module->bias)
                return RELOCATED;
        }
        return NOT_RELOCATED;
    }
    return RELOCATION_UNKNOWN;
}

/* Truncating a file, as cp does first, also drops the pages that were copied from it on write. */
static bool has_lost_relocations(struct view *view, const struct module *module) {
    const struct modules *modules = view->jvm->modules;
    if (!module || relocation_of(view, module) != NOT_RELOCATED)
        return false;
    /* musl's loader changes no dynamic section. */
    for (size_t i = 0; i < modules->loaded.count; i++)
        if (relocation_of(view, modules->loaded.items[i].module) == RELOCATED)
            return true;
    return false;
}

static const struct module *find_rewritten_library(struct crash_reader *reader) {
    struct view *view = reader->view;
    const struct modules *modules = view->jvm->modules;
    const struct crash_facts *facts = &reader->facts;
    for (size_t i = 0; i < MIN(facts->frame_count, MOST_FRAMES) && !facts->frames[i].site->method;
         i++) {
        const struct module *module = modules_at(modules, facts->frames[i].pc);
        if (has_lost_relocations(view, module))
            return module;
    }
    /* The loader reads every library's tables, to look a symbol up or to run its destructors. */
    const struct frame *first =
        facts->frames + (facts->frame_count > 1 && !facts->frames->site->module);
    bool is_in_loader = facts->frame_count && starts_with(first->site->module ?: "", "ld-");
    for (size_t i = 0; is_in_loader && i < modules->loaded.count; i++)
        if (has_lost_relocations(view, modules->loaded.items[i].module))
            return modules->loaded.items[i].module;
    return NULL;
}

static uint64_t largest_page(const struct mapping *mapping) {
    return (uint64_t)1 << __builtin_ctzll(mapping->range.begin | mapping->range.end | 64 * KIB);
}

/* JDK 8's libzip maps an archive from its directory to its end, and trusts what it finds there. */
static struct changed_file
find_resized_archive(struct target *target, const struct crash_facts *facts, struct arena *arena) {
    const struct frame *frames = facts->frames;
    bool reads_archive = false;
    for (size_t i = 0; i < MIN(facts->frame_count, MOST_FRAMES) && !frames[i].site->method; i++)
        reads_archive |= strcmp(frames[i].site->module ?: "", "libzip.so") == 0;
    for (size_t i = 0; reads_archive && i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        if (!is_of_a_file(mapping) ||
            !(ends_with(mapping->path, "ar") || ends_with(mapping->path, ".zip")))
            continue;
        struct changed_file file = file_of(target, mapping, arena);
        file.kind = FILE_RESIZED;
        file.offset = mapping->file_offset + range_size(mapping->range);
        if (file.has_size &&
            (file.size > file.offset || file.offset - file.size >= largest_page(mapping)))
            return file;
    }
    return (struct changed_file){0};
}

struct changed_file find_changed_mapping(struct target *target, const struct crash_facts *facts,
                                         struct arena *arena) {
    const struct signal_info *signal = &facts->signal;
    const struct mapping *mapping = target_mapping_at(target, signal->address);
    if (signal->number != SIGBUS || signal->code != BUS_ADRERR || !is_of_a_file(mapping))
        return find_resized_archive(target, facts, arena);
    struct changed_file file = file_of(target, mapping, arena);
    file.offset = mapping->file_offset + (signal->address - mapping->range.begin);
    return file;
}

void read_changed_file(struct crash_reader *reader) {
    struct changed_file *file = &reader->facts.file;
    *file = find_changed_mapping(reader->view->memory.target, &reader->facts, reader->view->arena);
    const struct module *library =
        !file->path || file->kind == FILE_RESIZED ? find_rewritten_library(reader) : NULL;
    if (library)
        *file = (struct changed_file){library->path, .kind = FILE_REWRITTEN};
}
