/* Source lines and inlined functions of native code, from DWARF. */
#pragma once

#include "native/modules.h"

#define MAX_NATIVE_INLINING 64

struct source_place {
    const char *inlined_function; /* NULL in the last place, which is in the symbol itself */
    const char *file;             /* without its directory; may be NULL */
    int line;
};

/*
 * Fills `places`, innermost first, and returns their number, which is 0 without debug
 * information. Unless `at_any_cost`, only DWARF that is small and in the module itself is read.
 */
size_t module_source_places(struct module *module, uint64_t address, bool at_any_cost,
                            struct arena *arena, struct source_place places[MAX_NATIVE_INLINING]);

/* Fetches and opens every module's debug information, which must not happen during a stop. */
void modules_load_sources(struct modules *modules);

void source_index_destroy(struct source_index *index);
