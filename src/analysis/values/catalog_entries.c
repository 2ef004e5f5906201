#include "analysis/values/catalog_entries.h"

void catalog_entries_clear(void *entries) {
    struct catalog_entries *chosen = entries;
    free(chosen->types.items);
    free(chosen->fields.items);
    free(chosen->constants.items);
}

static bool is_named(const char *name, const char *wanted) {
    return !wanted || (name[0] == wanted[0] && strcmp(name, wanted) == 0);
}

bool choose_fields(const struct vmstructs *catalog, const char *owner, enum field_choice choice,
                   struct catalog_entries *entries) {
    for (size_t i = 0; i < catalog->fields.count; i++) {
        const struct vm_field_entry *field = &catalog->fields.items[i];
        if (choice & (field->is_static ? STATIC_FIELDS : INSTANCE_FIELDS) &&
            is_named(field->owner, owner) && !ARRAY_APPEND(&entries->fields, field, 1))
            return false;
    }
    return true;
}

bool choose_constants(const struct vmstructs *catalog, const char *name, bool are_long,
                      struct catalog_entries *entries) {
    for (size_t i = 0; i < catalog->constants.count; i++) {
        const struct vm_constant_entry *constant = &catalog->constants.items[i];
        if (constant->is_long == are_long && is_named(constant->name, name) &&
            !ARRAY_APPEND(&entries->constants, constant, 1))
            return false;
    }
    return true;
}

bool choose_all_types(const struct vmstructs *catalog, struct catalog_entries *entries) {
    AUTO_FREE bool *is_chosen = calloc(catalog->types.count + 1, sizeof *is_chosen);
    for (size_t i = 0; is_chosen && i < catalog->types.count; i++) {
        const struct vm_type_entry *chain[MAX_TYPE_DEPTH];
        for (size_t depth = catalog_ancestry(catalog, catalog->types.items[i].name, chain);
             depth--;) {
            bool *was_chosen = &is_chosen[chain[depth] - catalog->types.items];
            if (!*was_chosen && !ARRAY_APPEND(&entries->types, chain[depth], 1))
                return false;
            *was_chosen = true;
        }
    }
    return is_chosen != NULL;
}
