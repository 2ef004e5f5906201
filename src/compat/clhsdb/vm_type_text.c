#include "compat/clhsdb/vm_type_text.h"

#include "analysis/values/catalog_entries.h"

static const char *truth(bool value) {
    return value ? "true" : "false";
}

static void write_name(struct writer *out, const char *name) {
    write_literal(out, " ");
    write_quoted(out, name, !*name || *name == '#' || strpbrk(name, " '\"\\") ? '"' : UNQUOTED);
}

static void write_type_entry(struct writer *out, const struct vm_type_entry *type) {
    write_literal(out, "type");
    write_name(out, type->name);
    write_name(out, *type->superclass ? type->superclass : "null");
    write_line(out, " %s %s %s %" PRId64, truth(type->is_oop), truth(type->is_integer),
               truth(type->is_integer && type->is_unsigned), (int64_t)type->size);
}

static void write_field_entry(struct writer *out, const struct vm_field_entry *field) {
    write_literal(out, "field");
    write_name(out, field->owner);
    write_name(out, field->name);
    write_name(out, field->type);
    if (field->is_static)
        write_line(out, " true 0 " ADDRESS_FORMAT, field->place);
    else
        write_line(out, " false %" PRId64 " 0x0", (int64_t)field->place);
}

static void write_constant_entry(struct writer *out, const struct vm_constant_entry *constant) {
    write_literal(out, constant->is_long ? "longConstant" : "intConstant");
    write_name(out, constant->name);
    write_line(out, " %" PRId64, constant->value);
}

void render_entries_text(struct writer *out, const void *result) {
    const struct catalog_entries *entries = result;
    for (size_t i = 0; i < entries->types.count; i++)
        write_type_entry(out, &entries->types.items[i]);
    for (size_t i = 0; i < entries->fields.count; i++)
        write_field_entry(out, &entries->fields.items[i]);
    for (size_t i = 0; i < entries->constants.count; i++)
        write_constant_entry(out, &entries->constants.items[i]);
}
