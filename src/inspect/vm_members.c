#include "inspect/vm_members.h"

#include "hotspot/values.h"
#include "vm/type_meaning.h"

#define REPLACEMENT "\xef\xbf\xbd"

const char *symbol_at(struct jvm *jvm, uint64_t address) {
    uint64_t length;
    if (address % sizeof(uint32_t) ||
        !vm_field_read(&jvm->memory, address, jvm->layout.quirks.symbol_length, &length))
        return NULL;
    /* Of zeroed memory and the empty Symbol, only the second has a hash or a count of references.
     */
    return length ? symbol_text(jvm, address) : memory_pointer(&jvm->memory, address) ? "" : NULL;
}

/* A char* is as often a place in some buffer. */
static const char *readable_text(struct jvm *jvm, uint64_t address) {
    const char *text = jvm_string(jvm, address, &jvm->arena);
    for (const char *letter = text; letter && *letter; letter++)
        if ((uint8_t)*letter < ' ' || starts_with(letter, REPLACEMENT))
            return NULL;
    return text && *text ? text : NULL;
}

static bool read_bits(struct jvm *jvm, struct member *member, enum member_kind kind,
                      uint64_t size) {
    bool is_read = memory_read(&jvm->memory, member->address, &member->value.bits, size);
    member->kind = is_read ? kind : MEMBER_UNREADABLE;
    return is_read;
}

static void read_pointer(struct jvm *jvm, struct member *member, const char *pointee) {
    member->pointee = pointee;
    if (!read_bits(jvm, member, MEMBER_POINTER, WORD) || !pointee)
        return;
    member->is_symbol = strcmp(pointee, "Symbol") == 0;
    if (member->is_symbol)
        member->text = symbol_at(jvm, member->value.bits);
    else if (strcmp(pointee, "char") == 0)
        member->text = readable_text(jvm, member->value.bits);
}

static void read_reference(const struct inspection *inspection, struct member *member,
                           bool is_handle) {
    struct jvm *jvm = inspection->jvm;
    struct error error;
    if (!read_bits(jvm, member, MEMBER_POINTER, WORD) ||
        !inspection_can_read_objects(inspection, &error))
        return;
    uint64_t bits = member->value.bits;
    if (is_handle && bits && !memory_read(&jvm->memory, member->value.bits, &bits, WORD))
        return;
    member->kind = MEMBER_JAVA;
    member->value = followed_value(jvm, bits, object_now(jvm, bits));
}

static void read_value(const struct inspection *inspection, struct member *member,
                       struct type_meaning meaning) {
    struct jvm *jvm = inspection->jvm;
    switch (meaning.kind) {
    case MEANS_STRUCTURE:
        break;
    case MEANS_PRIMITIVE:
        if (read_bits(jvm, member, MEMBER_JAVA, value_size(jvm, meaning.primitive)))
            member->value = primitive_value(meaning.primitive, member->value.bits);
        break;
    case MEANS_SIGNED:
        if (read_bits(jvm, member, MEMBER_JAVA, meaning.size))
            member->value =
                primitive_value('J', (uint64_t)sign_extend(member->value.bits, 8 * meaning.size));
        break;
    case MEANS_UNSIGNED:
        read_bits(jvm, member, MEMBER_UNSIGNED, meaning.size);
        break;
    case MEANS_POINTER:
        read_pointer(jvm, member, meaning.pointee);
        break;
    case MEANS_REFERENCE:
    case MEANS_HANDLE:
        read_reference(inspection, member, meaning.kind == MEANS_HANDLE);
        break;
    }
}

struct member read_member(const struct inspection *inspection, const struct vm_field_entry *field,
                          uint64_t base) {
    struct type_meaning meaning = type_meaning(&inspection->jvm->layout.catalog, field->type);
    struct member member = {.field = field,
                            .address = field->place + (field->is_static ? 0 : base),
                            .is_inferred = meaning.is_inferred};
    read_value(inspection, &member, meaning);
    return member;
}
