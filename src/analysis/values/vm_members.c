#include "analysis/values/vm_members.h"

#include "analysis/values/catalog_entries.h"
#include "hotspot/layout/type_meaning.h"
#include "hotspot/objects/values.h"

#define REPLACEMENT "\xef\xbf\xbd"

const char *symbol_at(struct view *view, uint64_t address) {
    struct word length = view_read(view, address, view->layout->quirks.symbol_length);
    if (address % sizeof(uint32_t) || !is_read(length))
        return NULL;
    /* Of zeroed memory and the empty Symbol, only the second has a hash or a count of references.
     */
    return length.value                             ? symbol_text(view, address)
           : memory_pointer(&view->memory, address) ? ""
                                                    : NULL;
}

/* A char* is as often a place in some buffer. */
static const char *readable_text(struct view *view, uint64_t address) {
    const char *text = view_string(view, address, view->arena);
    for (const char *letter = text; letter && *letter; letter++)
        if ((uint8_t)*letter < ' ' || starts_with(letter, REPLACEMENT))
            return NULL;
    return text && *text ? text : NULL;
}

static bool read_bits(struct view *view, struct member *member, enum member_kind kind,
                      uint64_t size) {
    bool is_read = memory_read(&view->memory, member->address, &member->value.bits, size);
    member->kind = is_read ? kind : MEMBER_UNREADABLE;
    return is_read;
}

static void read_pointer(struct view *view, struct member *member, const char *pointee) {
    member->pointee = pointee;
    if (!read_bits(view, member, MEMBER_POINTER, WORD) || !pointee)
        return;
    member->is_symbol = strcmp(pointee, "Symbol") == 0;
    if (member->is_symbol)
        member->text = symbol_at(view, member->value.bits);
    else if (strcmp(pointee, "char") == 0)
        member->text = readable_text(view, member->value.bits);
}

static void read_reference(const struct inspection *inspection, struct member *member,
                           bool is_handle) {
    struct view *view = inspection->view;
    struct error error;
    if (!read_bits(view, member, MEMBER_POINTER, WORD) ||
        !inspection_can_read_objects(inspection, &error))
        return;
    uint64_t bits = member->value.bits;
    if (is_handle && bits && !memory_read(&view->memory, member->value.bits, &bits, WORD))
        return;
    member->kind = MEMBER_JAVA;
    member->value = followed_value(view, bits, object_now(view, bits));
}

static void read_value(const struct inspection *inspection, struct member *member,
                       struct type_meaning meaning) {
    struct view *view = inspection->view;
    switch (meaning.kind) {
    case MEANS_STRUCTURE:
        break;
    case MEANS_PRIMITIVE:
        if (read_bits(view, member, MEMBER_JAVA, value_size(view, meaning.primitive)))
            member->value = primitive_value(meaning.primitive, member->value.bits);
        break;
    case MEANS_SIGNED:
        if (read_bits(view, member, MEMBER_JAVA, meaning.size))
            member->value =
                primitive_value('J', (uint64_t)sign_extend(member->value.bits, 8 * meaning.size));
        break;
    case MEANS_UNSIGNED:
        read_bits(view, member, MEMBER_UNSIGNED, meaning.size);
        break;
    case MEANS_POINTER:
        read_pointer(view, member, meaning.pointee);
        break;
    case MEANS_REFERENCE:
    case MEANS_HANDLE:
        read_reference(inspection, member, meaning.kind == MEANS_HANDLE);
        break;
    }
}

static bool choose_members(const struct vmstructs *catalog, const struct vm_structure *structure,
                           struct catalog_entries *entries) {
    if (!structure->address)
        return choose_fields(catalog, structure->type.name, STATIC_FIELDS, entries);
    const struct vm_type_entry *chain[MAX_TYPE_DEPTH];
    for (size_t depth = catalog_ancestry(catalog, structure->type.name, chain); depth--;)
        if (!choose_fields(catalog, chain[depth]->name, INSTANCE_FIELDS, entries))
            return false;
    return true;
}

bool vm_structure_read(const struct inspection *inspection, const struct vmstructs *catalog,
                       struct vm_structure *structure, struct error *error) {
    struct catalog_entries entries = {0};
    struct member *members =
        choose_members(catalog, structure, &entries)
            ? arena_array(inspection->view->arena, entries.fields.count + 1, sizeof *members)
            : NULL;
    for (size_t i = 0; members && i < entries.fields.count; i++) {
        const struct vm_field_entry *field = &entries.fields.items[i];
        struct type_meaning meaning = type_meaning(catalog, field->type);
        members[i] = (struct member){*field, structure->address + field->place,
                                     .is_inferred = meaning.is_inferred};
        read_value(inspection, &members[i], meaning);
    }
    structure->members = members;
    structure->count = entries.fields.count;
    catalog_entries_clear(&entries);
    return members || error_no_memory(error);
}
