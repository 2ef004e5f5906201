#include "compat/clhsdb/object_text.h"

#include "analysis/values/object_contents.h"
#include "hotspot/classes/metadata.h"
#include "render/text/tree_text.h"
#include "render/text/value_text.h"

void write_jhsdb_value(struct writer *out, const struct java_value *value) {
    const char *name = value->class_name;
    if (!name) {
        write_java_value(out, value);
        return;
    }
    if (is_string_value(value))
        write_string_value(out, value, SIZE_MAX);
    else if (name[0] != '[')
        write_format(out, "Oop for %s", name);
    else
        write_escaped(out, name[1] == '[' || name[1] == 'L' ? "ObjArray" : name);
    write_format(out, " @ " ADDRESS_FORMAT, value->bits);
}

static void write_klass(struct writer *out, const char *name) {
    for (; name[0] == '[' && name[1] == '['; name++)
        write_literal(out, "ObjArrayKlass for ");
    if (starts_with(name, "[L"))
        write_line(out, "ObjArrayKlass for InstanceKlass for %.*s", (int)strcspn(name + 2, ";"),
                   name + 2);
    else
        write_line(out, "%s for %s", name[0] == '[' ? "TypeArrayKlass" : "InstanceKlass", name);
}

/* What jhsdb would not show of a value goes on a line of its own. */
static void write_preview(struct writer *out, const struct inspected *inspected,
                          const struct value_tree *preview) {
    if (!preview || inspected->is_for_clhsdb)
        return;
    write_literal(out, "    = ");
    write_value_tree(out, preview);
    write_literal(out, "\n");
}

static void write_members(struct writer *out, const struct inspected *inspected, size_t begin,
                          size_t end) {
    const struct object_contents *contents = &inspected->object;
    for (size_t i = begin; i < end; i++) {
        const struct member_value *member = &contents->members.items[i];
        if (member->field)
            write_format(out, "%s: ", member->field->name);
        else
            write_format(out, "%zu: ", contents->first_index + i);
        write_jhsdb_value(out, &member->value);
        write_literal(out, "\n");
        write_preview(out, inspected, member->preview);
    }
}

static void write_object_contents(struct writer *out, const struct inspected *inspected) {
    const struct object_contents *contents = &inspected->object;
    const struct java_value *self = &contents->self;
    write_literal(out, "instance of ");
    write_jhsdb_value(out, self);
    write_line(out, " (size = %" PRIu64 ")", contents->size);
    write_preview(out, inspected, contents->preview);
    write_members(out, inspected, 0, contents->static_count);
    if (strcmp(self->class_name, "java/lang/Class") == 0)
        write_line(out, "-- the Class object of %s:", self->text ?: "a primitive type");
    write_line(out, "_mark: %" PRId64, (int64_t)contents->mark);
    if (contents->class_field) {
        write_format(out, "%s: ", contents->class_field);
        write_klass(out, self->class_name);
    }
    write_members(out, inspected, contents->static_count, contents->members.count);
    size_t next = contents->first_index + contents->members.count;
    if (next < self->length)
        write_line(out, "... %zu more %s: inspect " ADDRESS_FORMAT " %zu", self->length - next,
                   plural(self->length - next, "element", "elements"), self->bits, next);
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
        write_place(out, member->field.type, member->address);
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

/* What jhsdb would not show of a value goes on a second line. */
static void write_member(struct writer *out, const struct member *member) {
    write_format(out, "%s %s: ", member->field.type, member->field.full_name);
    if (member->is_inferred) {
        write_place(out, member->field.type, member->address);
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

static void write_structure(struct writer *out, const struct vm_structure *structure) {
    for (size_t i = 0; i < structure->count; i++)
        write_member(out, &structure->members[i]);
}

void render_inspected_text(struct writer *out, const void *result) {
    const struct inspected *inspected = result;
    const struct vm_type_entry *type = &inspected->structure.type;
    if (type->name)
        write_line(out, "Type is %s (size of %" PRId64 ")", type->name, (int64_t)type->size);
    else
        write_object_contents(out, inspected);
    write_structure(out, &inspected->structure);
}

void render_structure_text(struct writer *out, const void *result) {
    const struct vm_structure *structure = result;
    if (structure->address)
        write_line(out, "pointer to %s @ " ADDRESS_FORMAT " (size = %" PRId64 ")",
                   structure->type.name, structure->address, (int64_t)structure->type.size);
    else if (structure->type.name)
        write_line(out, "Static fields of %s", structure->type.name);
    else
        write_line(out, "All known static fields");
    write_structure(out, structure);
}

void render_vm_symbol_text(struct writer *out, const void *result) {
    const struct vm_symbol *symbol = result;
    write_literal(out, "#");
    write_quoted(out, symbol->text, UNQUOTED);
    write_literal(out, "\n");
}
