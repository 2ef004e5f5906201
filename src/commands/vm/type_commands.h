/* The shell's copy of vmStructs, for the commands that name types. These report their errors. */
#pragma once

#include "commands/framework/command.h"
#include "hotspot/layout/catalog.h"

struct vmstructs *open_catalog(const struct invocation *call);

/* `catalog` may be the NULL of a failed open_catalog. */
bool find_type(struct vmstructs *catalog, const char *name, struct vm_type_entry *type);

static inline bool is_owned_by(const struct vm_field_entry *field, const char *type) {
    return field->owner[0] == type[0] && strcmp(field->owner, type) == 0;
}
