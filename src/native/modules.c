#include "native/modules.h"

#include <ctype.h>
#include <elfutils/libdw.h>
#include <errno.h>
#include <inttypes.h>

#include "base/log.h"
#include "base/text.h"
#include "native/debug_files.h"
#include "native/libunwind_step.h"
#include "native/saved_modules.h"
#include "native/sources.h"
#include "native/symbols.h"
#include "target/files.h"

/* How many mappings after its first a module's code may begin. */
#define MAX_MAPPINGS_BEFORE_CODE 16
#define MAX_LOADER_GAP (4 * MIB)
#define MAX_MODULE_SIZE (16384 * MIB)

void modules_init(struct modules *modules, struct target *target, struct warnings *warnings) {
    elf_version(EV_CURRENT);
    *modules = (struct modules){.target = target, .warnings = warnings};
}

void modules_drop_cache(struct modules *modules) {
    struct native_cache *cache = &modules->cache;
    address_map_clear(&cache->unwind_rules);
    address_map_clear(&cache->sites);
    address_map_clear(&cache->frame_pointer_distances);
    libunwind_destroy(cache->libunwind);
    cache->libunwind = NULL;
    arena_clear(&cache->arena);
    modules->generation++;
}

void modules_deinit(struct modules *modules) {
    modules_drop_cache(modules);
    for (size_t i = 0; i < modules->all.count; i++) {
        struct module *module = modules->all.items[i];
        symbol_index_destroy(module->symbols);
        source_index_destroy(module->sources);
        saved_index_destroy(module->saved);
        if (module->eh_frame)
            dwarf_cfi_end(module->eh_frame);
        elf_image_close(&module->image);
        elf_image_close(&module->debug_image);
    }
    free(modules->all.items);
    free(modules->loaded.items);
    address_map_clear(&modules->by_begin);
    arena_clear(&modules->arena);
}

/* Looks at the mappings only: reading a mapped data file would page it in. */
static bool may_begin_module(const struct target *target, size_t index) {
    const struct mapping *first = &target->mappings.items[index];
    if (!first->path || first->file_offset)
        return false;
    for (size_t i = index; i < MIN(target->mappings.count, index + MAX_MAPPINGS_BEFORE_CODE); i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        if (mapping->executable && mapping->path && strcmp(mapping->path, first->path) == 0)
            return true;
    }
    return false;
}

static bool read_head(struct target *target, size_t index, struct elf_head *head) {
    const struct mapping *first = &target->mappings.items[index];
    if (!target_read(target, first->range.begin, head->bytes, sizeof head->bytes))
        return false;
    struct range moved = elf_head_moved_range(head);
    size_t end = MIN(target->mappings.count, index + MAX_MAPPINGS_BEFORE_CODE);
    for (size_t i = index; range_size(moved) && i < end; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        uint64_t address = mapping->range.begin + (moved.begin - mapping->file_offset);
        if (mapping->path && strcmp(mapping->path, first->path) == 0 &&
            range_contains(mapping->range, address) &&
            target_read(target, address, head->moved_segments, range_size(moved)) &&
            head->moved_segments[0].p_type != PT_NULL)
            return true;
    }
    /* They lie among the library's data, which a truncated core may have lost. */
    AUTO_CLOSE int fd = range_size(moved) && target->is_truncated
                            ? target->operations->open_mapped_file(target, first)
                            : -1;
    return fd < 0 || elf_head_read(fd, head);
}

/* The program headers, not the mappings, give the extent: mprotect may have split those. */
static bool place(struct module *module) {
    Elf64_Phdr segment;
    bool placed = false;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD)
            continue;
        if (!placed)
            module->bias = module->range.begin - (segment.p_vaddr - segment.p_offset);
        module->range.end = module->bias + segment.p_vaddr + segment.p_memsz;
        placed = true;
    }
    return placed && range_size(module->range) && range_size(module->range) < MAX_MODULE_SIZE;
}

/* A library can also be mapped as plain data, even just below where it is loaded. */
static bool is_loaded_as_code(const struct module *module) {
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        if (segment.p_type != PT_LOAD || !(segment.p_flags & PF_X))
            continue;
        uint64_t address = module->bias + segment.p_vaddr;
        const struct mapping *code = target_mapping_at(module->owner->target, address);
        /* Code that was moved to huge pages is anonymous. */
        return code && code->executable &&
               (!code->path ||
                code->file_offset + (address - code->range.begin) == segment.p_offset);
    }
    return false;
}

static struct module *find_known(const struct modules *modules, const struct module *like) {
    for (struct module *module = address_map_get(&modules->by_begin, like->range.begin); module;
         module = module->predecessor)
        if (strcmp(module->mapping.path, like->mapping.path) == 0 &&
            elf_head_same_build(&module->head, &like->head))
            return module;
    return NULL;
}

static struct module *add_module(struct modules *modules, const struct module *found) {
    struct module *module = arena_copy(&modules->arena, found, sizeof *found);
    struct module **slot = module ? ARRAY_PUSH(&modules->all) : NULL;
    if (!slot)
        return NULL;
    const char *path = found->mapping.path;
    module->mapping.path = arena_string(&modules->arena, path);
    module->path = text_from_utf8(&modules->arena, path, strlen(path));
    module->name = basename(module->path);
    module->predecessor = address_map_get(&modules->by_begin, module->range.begin);
    *slot = module;
    return address_map_put(&modules->by_begin, module->range.begin, module) ? module : NULL;
}

bool modules_update(struct modules *modules) {
    struct target *target = modules->target;
    size_t previous_count = modules->loaded.count;
    bool changed = false;
    const struct module *outer = NULL; /* the one that reaches furthest */
    modules->loaded.count = 0;
    for (size_t i = 0; i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        /* The vDSO and small libraries may lie in the gap between the dynamic loader's segments. */
        if (!may_begin_module(target, i) || (outer && mapping->range.begin < outer->range.end &&
                                             strcmp(mapping->path, outer->mapping.path) == 0))
            continue;
        struct module found = {.owner = modules, .range = mapping->range, .mapping = *mapping};
        if (!read_head(target, i, &found.head) || !place(&found) || !is_loaded_as_code(&found))
            continue;
        struct module *module = find_known(modules, &found) ?: add_module(modules, &found);
        changed |= modules->loaded.count >= previous_count ||
                   modules->loaded.items[modules->loaded.count].module != module;
        struct placed_module *slot = module ? ARRAY_PUSH(&modules->loaded) : NULL;
        if (!slot)
            return false;
        module->mapping.deleted = mapping->deleted;
        *slot = (struct placed_module){module->range, module};
        if (!outer || module->range.end > outer->range.end)
            outer = module;
    }
    if (changed || modules->loaded.count != previous_count)
        modules_drop_cache(modules);
    return true;
}

struct module *modules_at(const struct modules *modules, uint64_t address) {
    const struct placed_module *placed = find_at_or_before(
        modules->loaded.items, modules->loaded.count, sizeof(struct placed_module), address);
    /* An earlier one may lie around those that are in its gap. */
    while (placed && placed != modules->loaded.items && address >= placed->range.end &&
           address - placed->range.begin < MAX_LOADER_GAP)
        placed--;
    if (!placed || address >= placed->range.end)
        return NULL;
    /* A truncated core may have lost the vDSO, which is then no module. */
    const struct mapping *mapping =
        modules->target->is_truncated ? target_mapping_at(modules->target, address) : NULL;
    bool is_in_vdso = mapping && mapping->path && strcmp(mapping->path, "[vdso]") == 0;
    return is_in_vdso && placed->range.begin != mapping->range.begin ? NULL : placed->module;
}

/* NULL if it is open, and else what is wrong with it. */
static const char *open_file(struct module *module) {
    struct target *target = module->owner->target;
    struct elf_head head;
    AUTO_CLOSE int fd = target->operations->open_mapped_file(target, &module->mapping);
    const char *failure = open_failure(errno);
    bool is_same = fd >= 0 && elf_head_read(fd, &head) && elf_head_same_build(&module->head, &head);
    if (is_same)
        return elf_image_open(&module->image, fd)
                   ? NULL
                   : arena_printf(&module->owner->arena, "cannot be read (%s)", elf_errmsg(-1));
    if (module->mapping.deleted)
        return "was deleted or replaced";
    return fd >= 0 ? "is not the file that the JVM has loaded"
                   : arena_printf(&module->owner->arena, "cannot be opened (%s)", failure);
}

struct elf_image *module_image(struct module *module) {
    if (module->image_tried)
        return &module->image;
    module->image_tried = true;
    bool is_file = module->mapping.path[0] == '/';
    const char *problem = is_file ? open_file(module) : "is no file";
    log_debug("module: %s at 0x%" PRIx64 " %s", module->path, module->range.begin,
              problem ?: "is read from its file");
    if (!problem)
        return &module->image;
    /* A snapshot must not take in a whole library, and so cannot give one. */
    const struct snapshot *snapshot = module->owner->target->snapshot;
    if (!snapshot || snapshot->recording)
        elf_image_from_memory(&module->image, snapshot ? snapshot->files : module->owner->target,
                              &module->head, module->bias);
    /* The search for a core's files has warnings of its own. */
    if (is_file && module->owner->target->can.use_procfs)
        warnings_add(module->owner->warnings,
                     "%s %s: using its image in memory, which names only exported functions",
                     module->path, problem);
    return &module->image;
}

struct elf_image *module_debug_image(struct module *module) {
    if (!module->debug_image_tried) {
        module->debug_image_tried = true;
        bool is_found = debug_file_find(module, &module->debug_image);
        log_debug("module: %s has %s debug file", module->name, is_found ? "a" : "no");
    }
    return &module->debug_image;
}

/* libz.so.1 is a link to libz.so.1.3, and libc.so.6 was one to libc-2.17.so. */
bool may_be_link_to(const char *link, const char *file) {
    const char *suffix = strstr(link, ".so");
    size_t stem = suffix ? (size_t)(suffix - link) : 0, length = strlen(link);
    return (strncmp(link, file, length) == 0 && file[length] == '.') ||
           (suffix && suffix[3] == '.' && strncmp(link, file, stem) == 0 && file[stem] == '-' &&
            isdigit((unsigned char)file[stem + 1]));
}
