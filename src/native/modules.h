/* The executable and libraries that a target has loaded. Each is opened on first use. */
#pragma once

#include "base/address_map.h"
#include "base/warnings.h"
#include "native/elf_image.h"
#include "target/elf_head.h"
#include "target/target.h"

struct module {
    struct modules *owner;
    struct range range;
    uint64_t bias;           /* add to an address in the file to get one in the target */
    struct mapping mapping;  /* its first */
    const char *path, *name; /* as valid UTF-8 */
    struct elf_head head;
    struct module *predecessor; /* an earlier one that began at the same address */

    bool image_tried, debug_image_tried;
    struct elf_image image, debug_image;
    struct symbol_index *symbols;
    struct source_index *sources;
    struct Dwarf_CFI_s *eh_frame;
    struct saved_index *saved;
};

struct placed_module {
    struct range range;
    struct module *module;
};

/* What has been worked out about native code, by pc. It is dropped when the modules change. */
struct native_cache {
    struct address_map unwind_rules, sites, frame_pointer_distances;
    struct libunwind *libunwind;
    struct arena arena;
};

struct modules {
    struct target *target;
    struct warnings *warnings;
    ARRAY_OF(struct placed_module) loaded; /* sorted */
    ARRAY_OF(struct module *) all;         /* also those since unloaded: results point into them */
    struct address_map by_begin;           /* the latest of those at each address */
    struct arena arena;
    bool has_all_lines; /* see modules_load_sources */
    struct native_cache cache;
    unsigned generation; /* of that */
};

void modules_init(struct modules *modules, struct target *target, struct warnings *warnings);
void modules_deinit(struct modules *modules);

/* Follows the target's current mappings. False without memory. */
bool modules_update(struct modules *modules);

/* For whoever must bound its size. */
void modules_drop_cache(struct modules *modules);

struct module *modules_at(const struct modules *modules, uint64_t address);

/* Its file, or failing that what is loaded of it. `elf` is NULL if there is neither. */
struct elf_image *module_image(struct module *module);

/* Its separate debug information. `elf` is NULL if there is none. */
struct elf_image *module_debug_image(struct module *module);

/* Whether a library that was loaded by the name `link` may be mapped under the name `file`. */
bool may_be_link_to(const char *link, const char *file);
