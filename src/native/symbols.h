/* A module's symbols: from .symtab, its debug file or its MiniDebugInfo, and those it exports. */
#pragma once

#include "native/modules.h"

struct symbol {
    const char *name; /* demangled */
    uint64_t address;
};

/* Opens the module's files and indexes them, which otherwise happens on first use. */
bool module_index_symbols(struct module *module);

/* The symbol whose extent includes `address`. A merely near one is never given. */
bool module_symbol_at(struct module *module, uint64_t address, struct symbol *symbol);

/* These return an address in the target, or 0. A pointer is quick to find, the last slow. */
uint64_t module_find_export(struct module *module, const char *linker_name);
uint64_t module_find_symbol(struct module *module, const char *linker_name);
uint64_t module_find_pointer(struct module *module, const char *linker_name);
uint64_t module_find_demangled(struct module *module, const char *name);

/* The bytes of a symbol, for a variable whose size tells its layout. Empty if there is none. */
struct range module_find_extent(struct module *module, const char *linker_name);

/* As valid UTF-8, without any symbol version. */
const char *demangle(struct arena *arena, const char *linker_name);

void symbol_index_destroy(struct symbol_index *index);
