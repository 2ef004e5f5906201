/*
 * The VM's types as a user sees them: those of vmStructs, those that its fields imply, and the
 * user's own. It is a copy, so that no definition changes how the JVM is decoded. In it, the type
 * of every field and every superclass is an entry, under exactly that name.
 */
#pragma once

#include "hotspot/layout/layout.h"

#define UNKNOWN_SIZE UINT64_MAX
#define MAX_TYPE_DEPTH 64
#define MAX_TYPE_NAME 256

/* It is made on first use, and lasts as long as the layout. NULL without memory. */
struct vmstructs *catalog_of(const struct layout *layout, struct error *error);

/* Ignores const, and adds a pointer to a known type on demand. */
bool catalog_find_type(struct vmstructs *catalog, const char *name, struct vm_type_entry *type,
                       struct error *error);

/* What a pointer type points to. NULL for any other type. */
const struct vm_type_entry *catalog_pointee(const struct vmstructs *catalog, const char *name);

/* Fills `chain` with a type and then its ancestors, and returns how many those are. */
size_t catalog_ancestry(const struct vmstructs *catalog, const char *name,
                        const struct vm_type_entry *chain[MAX_TYPE_DEPTH]);

/* These copy their strings. A definition may be repeated, but not contradicted. */
bool catalog_define_type(struct vmstructs *catalog, struct vm_type_entry type, struct error *error);
bool catalog_define_field(struct vmstructs *catalog, struct vm_field_entry field,
                          struct error *error);
bool catalog_define_constant(struct vmstructs *catalog, struct vm_constant_entry constant,
                             struct error *error);
