#include "native/sources.h"

#include <dwarf.h>
#include <elfutils/libdw.h>

#include "base/text.h"
#include "native/debug_files.h"
#include "native/saved_modules.h"
#include "native/symbols.h"

#define CHEAP_DWARF_SIZE (2 * MIB)
#define MAX_NESTING 200

struct unit_range {
    struct range range;
    Dwarf_Die unit;
};

/* Our own map of the compilation units, because clang does not write .debug_aranges. */
struct source_index {
    ARRAY_OF(struct unit_range) ranges;
};

static struct source_index *index_units(Dwarf *dwarf) {
    struct source_index *index = calloc(1, sizeof *index);
    Dwarf_Die unit;
    for (Dwarf_CU *cu = NULL;
         index && dwarf && dwarf_get_units(dwarf, cu, &cu, NULL, NULL, &unit, NULL) == 0;) {
        Dwarf_Addr base, begin, end;
        for (ptrdiff_t at = 0; (at = dwarf_ranges(&unit, at, &base, &begin, &end)) > 0;) {
            /* The linker leaves discarded functions at address 0. */
            struct unit_range *range = begin && end > begin ? ARRAY_PUSH(&index->ranges) : NULL;
            if (range)
                *range = (struct unit_range){{begin, end}, unit};
        }
    }
    if (index)
        sort_by_address(index->ranges.items, index->ranges.count, sizeof(struct unit_range));
    return index;
}

static Dwarf_Die *find_unit(struct module *module, uint64_t address, bool at_any_cost) {
    struct elf_image *image = module_image(module);
    size_t own_size = image->debug_info_size;
    if (!at_any_cost && (!own_size || own_size > CHEAP_DWARF_SIZE))
        return NULL;
    if (!module->sources)
        module->sources =
            index_units(elf_image_dwarf(own_size ? image : module_debug_image(module)));
    struct unit_range *found =
        module->sources ? find_containing(module->sources->ranges.items,
                                          module->sources->ranges.count, sizeof *found, address)
                        : NULL;
    return found ? &found->unit : NULL;
}

static struct source_place place_of(struct arena *arena, const char *path, int line) {
    const char *file = path && line > 0 ? basename(path) : NULL;
    return (struct source_place){.file = file ? text_from_utf8(arena, file, strlen(file)) : NULL,
                                 .line = file ? line : 0};
}

static Dwarf_Word number_attribute(Dwarf_Die *die, unsigned name) {
    Dwarf_Attribute attribute;
    Dwarf_Word value;
    return dwarf_formudata(dwarf_attr(die, name, &attribute), &value) == 0 ? value : 0;
}

static struct source_place call_site(struct arena *arena, Dwarf_Die *unit, Dwarf_Die *call) {
    Dwarf_Files *files;
    size_t count;
    const char *path =
        dwarf_getsrcfiles(unit, &files, &count) == 0
            ? dwarf_filesrc(files, number_attribute(call, DW_AT_call_file), NULL, NULL)
            : NULL;
    return place_of(arena, path, (int)number_attribute(call, DW_AT_call_line));
}

static const char *function_name(struct arena *arena, Dwarf_Die *call) {
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(call, DW_AT_linkage_name, &attribute));
    return demangle(arena, name ?: dwarf_diename(call) ?: "(unnamed)");
}

/* Collects the inlined calls around `address`, outermost first. */
static size_t find_inlined_calls(Dwarf_Die *unit, uint64_t address, Dwarf_Die *calls) {
    Dwarf_Die path[MAX_NESTING];
    size_t depth = 0, floor = 0, count = 0;
    for (bool more = dwarf_child(unit, &path[0]) == 0; more;) {
        Dwarf_Die *die = &path[depth];
        bool covers = dwarf_haspc(die, address) > 0;
        if (covers && dwarf_tag(die) == DW_TAG_inlined_subroutine &&
            count < MAX_NATIVE_INLINING - 1)
            calls[count++] = *die;
        if ((covers || dwarf_tag(die) == DW_TAG_namespace) && depth + 1 < MAX_NESTING &&
            dwarf_child(die, &path[depth + 1]) == 0) {
            depth++;
            floor = covers ? depth : floor;
            continue;
        }
        if (covers)
            break;
        while (!(more = dwarf_siblingof(&path[depth], &path[depth]) == 0) && depth > floor)
            depth--;
    }
    return count;
}

static size_t find_places(struct module *module, uint64_t address, bool at_any_cost,
                          struct arena *arena, struct source_place places[MAX_NATIVE_INLINING]) {
    address -= module->bias;
    Dwarf_Die *unit = find_unit(module, address, at_any_cost);
    Dwarf_Line *line = unit ? dwarf_getsrc_die(unit, address) : NULL;
    int number;
    if (!line || dwarf_lineno(line, &number) != 0)
        return 0;
    places[0] = place_of(arena, dwarf_linesrc(line, NULL, NULL), number);

    Dwarf_Die calls[MAX_NATIVE_INLINING];
    size_t count = find_inlined_calls(unit, address, calls);
    for (size_t i = 0; i < count; i++) {
        Dwarf_Die *call = &calls[count - 1 - i];
        places[i].inlined_function = function_name(arena, call);
        places[i + 1] = call_site(arena, unit, call);
    }
    return count + 1;
}

size_t module_source_places(struct module *module, uint64_t address, bool at_any_cost,
                            struct arena *arena, struct source_place places[MAX_NATIVE_INLINING]) {
    size_t count = saved_source_places(module, address, arena, places)
                       ?: find_places(module, address, at_any_cost, arena, places);
    save_source_places(module, address, places, count);
    return count;
}

void modules_load_sources(struct modules *modules) {
    modules->has_all_lines = true;
    for (size_t i = 0; i < modules->loaded.count; i++) {
        struct module *module = modules->loaded.items[i].module;
        if (!module_image(module)->debug_info_size && !module_debug_image(module)->elf)
            debug_file_download(module, &module->debug_image);
        find_unit(module, 0, true);
    }
}

void source_index_destroy(struct source_index *index) {
    if (index)
        free(index->ranges.items);
    free(index);
}
