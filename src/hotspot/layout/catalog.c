#include "hotspot/layout/catalog.h"

#define GROWABLE "GrowableArray<"
#define OPAQUE_TYPE "<opaque>"

static bool add_type(struct vmstructs *catalog, struct vm_type_entry type) {
    struct vm_type_entry *slot = ARRAY_PUSH(&catalog->types);
    if (!slot)
        return false;
    *slot = type;
    slot->name = arena_string(&catalog->arena, type.name);
    return true;
}

static bool add_field(struct vmstructs *catalog, struct vm_field_entry field) {
    struct vm_field_entry *slot = ARRAY_PUSH(&catalog->fields);
    if (slot)
        *slot = field;
    return slot != NULL;
}

static bool add_named_field(struct vmstructs *catalog, struct vm_field_entry field) {
    field.name = arena_string(&catalog->arena, field.name);
    field.full_name = arena_printf(&catalog->arena, "%s::%s", field.owner, field.name);
    return add_field(catalog, field);
}

/* Its entry, under the longest spelling that has one. Else `bare` is left without any const. */
static const struct vm_type_entry *find_ignoring_const(const struct vmstructs *catalog,
                                                       const char *name, char bare[MAX_TYPE_NAME]) {
    const size_t keyword = strlen("const ");
    (void)snprintf(bare, MAX_TYPE_NAME, "%s", *name ? name : OPAQUE_TYPE);
    const struct vm_type_entry *type;
    while (!(type = vmstructs_type(catalog, bare))) {
        if (starts_with(bare, "const "))
            memmove(bare, bare + keyword, strlen(bare) - keyword + 1);
        else if (ends_with(bare, " const"))
            bare[strlen(bare) - keyword] = 0;
        else
            break;
    }
    return type;
}

static bool strip_pointer(char *name) {
    if (!ends_with(name, "*"))
        return false;
    size_t length = strlen(name) - 1;
    while (length && name[length - 1] == ' ')
        length--;
    name[length] = 0;
    return true;
}

const struct vm_type_entry *catalog_pointee(const struct vmstructs *catalog, const char *name) {
    char target[MAX_TYPE_NAME], bare[MAX_TYPE_NAME];
    (void)snprintf(target, sizeof target, "%s", name);
    return strip_pointer(target) ? find_ignoring_const(catalog, target, bare) : NULL;
}

/* vmStructs.cpp exports only GrowableArray<int>, and the fields that all instances share. */
static bool add_growable_array(struct vmstructs *catalog, struct vm_type_entry type) {
    const struct vm_type_entry *model = vmstructs_type(catalog, "GrowableArray<int>");
    type.size = model ? model->size : UNKNOWN_SIZE;
    if (!add_type(catalog, type))
        return false;
    for (size_t i = 0, count = catalog->fields.count; i < count; i++) {
        struct vm_field_entry field = catalog->fields.items[i];
        if (strcmp(field.owner, "GrowableArrayBase") != 0 &&
            strcmp(field.owner, "GenericGrowableArray") != 0)
            continue;
        field.owner = catalog->types.items[catalog->types.count - 1].name;
        if (!add_named_field(catalog, field))
            return false;
    }
    return true;
}

/* The name of its entry, which is added if need be, with all it points to. NULL without memory. */
static const char *imply_type(struct vmstructs *catalog, const char *name) {
    char bare[MAX_TYPE_NAME], target[MAX_TYPE_NAME];
    const char *outermost = NULL;
    for (bool is_pointer = true; is_pointer; name = target) {
        const struct vm_type_entry *known = find_ignoring_const(catalog, name, bare);
        memcpy(target, bare, sizeof target);
        is_pointer = strip_pointer(target);
        struct vm_type_entry type = {bare, "", .size = is_pointer ? WORD : UNKNOWN_SIZE};
        bool is_growable = !is_pointer && starts_with(bare, GROWABLE);
        if (!known && !(is_growable ? add_growable_array(catalog, type) : add_type(catalog, type)))
            return NULL;
        if (is_growable && ends_with(target, "*>")) {
            (void)snprintf(target, sizeof target, "%.*s",
                           (int)(strlen(bare) - strlen(GROWABLE) - 1), bare + strlen(GROWABLE));
            is_pointer = true;
        }
        outermost = outermost ?: (known ?: vmstructs_type(catalog, bare) ?: catalog->types.items)->name;
    }
    return outermost;
}

static bool fill(struct vmstructs *catalog, const struct vmstructs *tables) {
    bool filled = true;
    for (size_t i = 0; filled && i < tables->types.count; i++)
        filled = vmstructs_type(catalog, tables->types.items[i].name) ||
                 add_type(catalog, tables->types.items[i]);
    for (size_t i = 0; filled && i < tables->fields.count; i++)
        filled = add_field(catalog, tables->fields.items[i]);
    for (size_t i = 0; filled && i < tables->types.count; i++) {
        const struct vm_type_entry *type = &tables->types.items[i];
        filled = (!*type->superclass || imply_type(catalog, type->superclass)) &&
                 (!ends_with(type->name, "*") || imply_type(catalog, type->name));
    }
    for (size_t i = 0; filled && i < catalog->fields.count; i++) {
        struct vm_field_entry field = catalog->fields.items[i];
        const char *type = imply_type(catalog, field.type);
        bool has_new_owner = !i || field.owner != catalog->fields.items[i - 1].owner;
        filled = type && (!has_new_owner || imply_type(catalog, field.owner));
        catalog->fields.items[i].type = type;
    }
    for (size_t i = 0; filled && i < tables->constants.count; i++) {
        struct vm_constant_entry *slot = ARRAY_PUSH(&catalog->constants);
        if ((filled = slot != NULL))
            *slot = tables->constants.items[i];
    }
    return filled;
}

struct vmstructs *catalog_of(const struct layout *layout, struct error *error) {
    if (layout->memo->catalog.types.count || fill(&layout->memo->catalog, &layout->tables))
        return &layout->memo->catalog;
    vmstructs_clear(&layout->memo->catalog);
    error_no_memory(error);
    return NULL;
}

bool catalog_find_type(struct vmstructs *catalog, const char *name, struct vm_type_entry *type,
                       struct error *error) {
    char bare[MAX_TYPE_NAME];
    bool is_nameable = *name && strlen(name) < MAX_TYPE_NAME;
    if (is_nameable && catalog_pointee(catalog, name) && !imply_type(catalog, name)) {
        error_no_memory(error);
        return false;
    }
    const struct vm_type_entry *found =
        is_nameable ? find_ignoring_const(catalog, name, bare) : NULL;
    if (found)
        *type = *found;
    else
        error_set(error, ERROR_NOT_FOUND, "no type is named '%.200s'", name);
    return found;
}

size_t catalog_ancestry(const struct vmstructs *catalog, const char *name,
                        const struct vm_type_entry *chain[MAX_TYPE_DEPTH]) {
    size_t count = 0;
    while (count < MAX_TYPE_DEPTH && (chain[count] = vmstructs_type(catalog, name)))
        name = chain[count++]->superclass;
    return count;
}

static const struct vm_constant_entry *find_constant(const struct vmstructs *catalog,
                                                     const char *name, bool is_long) {
    for (size_t i = 0; i < catalog->constants.count; i++) {
        const struct vm_constant_entry *constant = &catalog->constants.items[i];
        if (constant->is_long == is_long && strcmp(constant->name, name) == 0)
            return constant;
    }
    return NULL;
}

static bool agrees(const char *name, const char *difference, struct error *error) {
    return !difference || error_set(error, ERROR_BAD_INPUT,
                                    "%.200s is already defined, with another %s", name, difference);
}

static const char *difference_of_types(const struct vm_type_entry *a,
                                       const struct vm_type_entry *b) {
    if (a->size != b->size)
        return "size";
    if (strcmp(a->superclass, b->superclass) != 0)
        return "superclass";
    return a->is_oop != b->is_oop || a->is_integer != b->is_integer ||
                   (a->is_integer && a->is_unsigned != b->is_unsigned)
               ? "kind"
               : NULL;
}

static bool can_extend(const struct vmstructs *catalog, const struct vm_type_entry *type,
                       struct error *error) {
    const struct vm_type_entry *chain[MAX_TYPE_DEPTH];
    size_t count = catalog_ancestry(catalog, type->superclass, chain);
    for (size_t i = 0; i < count; i++)
        if (strcmp(chain[i]->name, type->name) == 0)
            return error_set(error, ERROR_BAD_INPUT, "%s cannot be its own superclass", type->name);
    return count < MAX_TYPE_DEPTH ||
           error_set(error, ERROR_BAD_INPUT, "%s has too many superclasses", type->name);
}

bool catalog_define_type(struct vmstructs *catalog, struct vm_type_entry type,
                         struct error *error) {
    char bare[MAX_TYPE_NAME];
    if (!*type.name || MAX(strlen(type.name), strlen(type.superclass)) >= MAX_TYPE_NAME)
        return error_set(error, ERROR_BAD_INPUT, "a type's name has 1 to %d bytes",
                         MAX_TYPE_NAME - 1);
    const struct vm_type_entry *known = find_ignoring_const(catalog, type.name, bare);
    if (known && known->size != UNKNOWN_SIZE)
        return agrees(type.name, difference_of_types(known, &type), error);
    /* What was only mentioned so far is now completed. */
    if (!(type.name = imply_type(catalog, type.name)) ||
        (*type.superclass && !(type.superclass = imply_type(catalog, type.superclass))))
        return error_no_memory(error);
    type.superclass = *type.superclass ? type.superclass : "";
    if (!can_extend(catalog, &type, error))
        return false;
    for (size_t i = 0; i < catalog->types.count; i++)
        if (catalog->types.items[i].name == type.name)
            catalog->types.items[i] = type;
    return true;
}

static const char *difference_of_fields(const struct vm_field_entry *a,
                                        const struct vm_field_entry *b) {
    if (a->is_static != b->is_static || a->place != b->place)
        return a->is_static ? "address" : "offset";
    return strcmp(a->type, b->type) != 0 ? "type" : NULL;
}

bool catalog_define_field(struct vmstructs *catalog, struct vm_field_entry field,
                          struct error *error) {
    struct vm_type_entry owner, type;
    if (ends_with(field.type, "*") && !imply_type(catalog, field.type))
        return error_no_memory(error);
    if (!catalog_find_type(catalog, field.owner, &owner, error) ||
        !catalog_find_type(catalog, field.type, &type, error))
        return false;
    field.owner = owner.name;
    field.type = type.name;
    for (size_t i = 0; i < catalog->fields.count; i++) {
        const struct vm_field_entry *known = &catalog->fields.items[i];
        if (strcmp(known->name, field.name) == 0 && strcmp(known->owner, field.owner) == 0)
            return agrees(known->full_name, difference_of_fields(known, &field), error);
    }
    return add_named_field(catalog, field) || error_no_memory(error);
}

bool catalog_define_constant(struct vmstructs *catalog, struct vm_constant_entry constant,
                             struct error *error) {
    const struct vm_constant_entry *known = find_constant(catalog, constant.name, constant.is_long);
    if (known)
        return agrees(known->name, known->value != constant.value ? "value" : NULL, error);
    struct vm_constant_entry *slot = ARRAY_PUSH(&catalog->constants);
    if (!slot)
        return error_no_memory(error);
    *slot = constant;
    slot->name = arena_string(&catalog->arena, constant.name);
    return true;
}
