/*
 * What a snapshot knows of its libraries in place of their files. While one is being made, whatever
 * is found in a file is added to it. For any other target these do nothing.
 */
#pragma once

#include "native/expression.h"
#include "native/sources.h"
#include "native/symbol_table.h"
#include "target/snapshot/snapshot.h"

/* Empty while the snapshot is being made. */
struct symbol_table saved_symbols(struct module *module);
void save_symbol(struct module *module, const char *linker_name, const Elf64_Sym *symbol);

/* NULL if there is none. */
const SavedRule *saved_rule(struct module *module, uint64_t address);
/* An empty rule to fill in, or NULL. */
SavedRule *save_rule(struct module *module, uint64_t address);

/* Accepts NULL. */
struct expression expression_of_saved(struct arena *arena, const SavedExpression *saved);
SavedExpression *save_expression(struct module *module, struct expression expression);

/* As module_source_places. */
size_t saved_source_places(struct module *module, uint64_t address, struct arena *arena,
                           struct source_place places[MAX_NATIVE_INLINING]);
void save_source_places(struct module *module, uint64_t address, const struct source_place *places,
                        size_t count);

void saved_index_destroy(struct saved_index *index);
