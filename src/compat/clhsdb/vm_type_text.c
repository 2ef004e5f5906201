#include "compat/clhsdb/vm_type_text.h"

#include "compat/clhsdb/object_text.h"

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void write_name(struct writer *out, const char *name) {
    write_literal(out, " ");
    write_quoted(out, name, !*name || *name == '#' || strpbrk(name, " '\"\\") ? '"' : UNQUOTED);
}

void write_type_entry(struct writer *out, const struct vm_type_entry *type) {
    write_literal(out, "type");
    write_name(out, type->name);
    write_name(out, *type->superclass ? type->superclass : "null");
    write_line(out, " %s %s %s %" PRId64, truth(type->is_oop), truth(type->is_integer),
               truth(type->is_integer && type->is_unsigned), (int64_t)type->size);
}

void write_field_entry(struct writer *out, const struct vm_field_entry *field) {
    write_literal(out, "field");
    write_name(out, field->owner);
    write_name(out, field->name);
    write_name(out, field->type);
    if (field->is_static)
        write_line(out, " true 0 " ADDRESS_FORMAT, field->place);
    else
        write_line(out, " false %" PRId64 " 0x0", (int64_t)field->place);
}

void write_constant_entry(struct writer *out, const struct vm_constant_entry *constant) {
    write_literal(out, constant->is_long ? "longConstant" : "intConstant");
    write_name(out, constant->name);
    write_line(out, " %" PRId64, constant->value);
}

static void write_place(struct writer *out, const char *type, uint64_t address) {
    if (type)
        write_format(out, "%s @ ", type);
    if (address)
        write_address(out, address);
    else
        write_literal(out, "null");
}

static void write_value(struct writer *out, const struct member *member) {
    switch (member->kind) {
    case MEMBER_STRUCTURE:
        write_place(out, member->field->type, member->address);
        break;
    case MEMBER_UNREADABLE:
        write_format(out, "** BAD ADDRESS %" PRIx64 " **", member->address);
        break;
    case MEMBER_JAVA:
        write_jhsdb_value(out, &member->value);
        break;
    case MEMBER_UNSIGNED:
        write_format(out, "%" PRIu64, member->value.bits);
        break;
    case MEMBER_POINTER:
        write_place(out, member->pointee, member->value.bits);
        break;
    }
}

void write_member(struct writer *out, const struct member *member) {
    write_format(out, "%s %s: ", member->field->type, member->field->full_name);
    if (member->is_inferred) {
        write_place(out, member->field->type, member->address);
        write_literal(out, "\n    = ");
    }
    write_value(out, member);
    write_literal(out, "\n");
    if (!member->text)
        return;
    write_literal(out, member->is_symbol ? "    = #" : "    = ");
    write_quoted(out, member->text, member->is_symbol ? UNQUOTED : '"');
    write_literal(out, "\n");
}
