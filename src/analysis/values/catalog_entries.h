/* A choice among the types, fields and constants that the VM describes. */
#pragma once

#include "hotspot/layout/catalog.h"

/* A zeroed struct is empty. Its entries share their strings with the catalog. */
struct catalog_entries {
    ARRAY_OF(struct vm_type_entry) types;
    ARRAY_OF(struct vm_field_entry) fields;
    ARRAY_OF(struct vm_constant_entry) constants;
};

void catalog_entries_clear(void *entries);

enum field_choice { INSTANCE_FIELDS = 1, STATIC_FIELDS = 2, ALL_FIELDS = 3 };

/* These add to `entries`, and return false without memory. NULL stands for any name. */
bool choose_fields(const struct vmstructs *catalog, const char *owner, enum field_choice choice,
                   struct catalog_entries *entries);
bool choose_constants(const struct vmstructs *catalog, const char *name, bool are_long,
                      struct catalog_entries *entries);

/* Each type follows its superclass, so that the list can be read back. */
bool choose_all_types(const struct vmstructs *catalog, struct catalog_entries *entries);
