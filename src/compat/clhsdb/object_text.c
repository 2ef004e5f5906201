#include "compat/clhsdb/object_text.h"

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

static void write_members(struct writer *out, const struct object_contents *contents, size_t begin,
                          size_t end) {
    for (size_t i = begin; i < end; i++) {
        const struct member_value *member = &contents->members.items[i];
        if (member->name)
            write_format(out, "%s: ", member->name);
        else
            write_format(out, "%zu: ", contents->first_index + i);
        write_jhsdb_value(out, &member->value);
        write_literal(out, "\n");
    }
}

void write_object_contents(struct writer *out, const struct object_contents *contents) {
    const struct java_value *self = &contents->self;
    write_literal(out, "instance of ");
    write_jhsdb_value(out, self);
    write_line(out, " (size = %" PRIu64 ")", contents->size);
    write_members(out, contents, 0, contents->static_count);
    if (strcmp(self->class_name, "java/lang/Class") == 0)
        write_line(out, "-- the Class object of %s:", self->text ?: "a primitive type");
    write_line(out, "_mark: %" PRId64, (int64_t)contents->mark);
    if (contents->class_field) {
        write_format(out, "%s: ", contents->class_field);
        write_klass(out, self->class_name);
    }
    write_members(out, contents, contents->static_count, contents->members.count);
    size_t next = contents->first_index + contents->members.count;
    if (next < self->length)
        write_line(out, "... %zu more elements: inspect " ADDRESS_FORMAT " %zu",
                   self->length - next, self->bits, next);
}
