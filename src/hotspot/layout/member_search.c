#include "hotspot/layout/member_search.h"

#include "hotspot/layout/catalog.h"

/* Of the type's own and inherited fields, the last that begins at or before `offset`. */
static const struct vm_field_entry *field_before(const struct vmstructs *tables, const char *type,
                                                 uint64_t offset) {
    const struct vm_type_entry *chain[MAX_TYPE_DEPTH];
    const struct vm_field_entry *best = NULL;
    for (size_t depth = catalog_ancestry(tables, type, chain); depth--;)
        for (size_t i = 0; i < tables->fields.count; i++) {
            const struct vm_field_entry *field = &tables->fields.items[i];
            if (!field->is_static && field->place <= offset &&
                (!best || field->place > best->place) &&
                strcmp(field->owner, chain[depth]->name) == 0)
                best = field;
        }
    return best;
}

const char *vm_member_at(const struct layout *layout, const char *type, uint64_t offset) {
    const char *name = NULL;
    for (unsigned depth = 0; depth < MAX_TYPE_DEPTH; depth++) {
        const struct vm_field_entry *field = field_before(&layout->tables, type, offset);
        if (!field)
            break;
        /* A wrapper of one word, such as a handle, is better known by the field that holds it. */
        const struct vm_type_entry *inner = vmstructs_type(&layout->tables, field->type);
        bool is_structure = inner && inner->size > WORD;
        offset -= field->place;
        if (offset >= (is_structure ? inner->size : layout_describe(layout, field).size))
            break;
        name = field->full_name;
        if (!is_structure)
            break;
        type = field->type;
    }
    return name;
}
