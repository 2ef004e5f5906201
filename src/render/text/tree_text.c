#include "render/text/tree_text.h"

#include "render/names.h"
#include "render/text/value_text.h"

#define LINE_WIDTH 100
#define ONE_LINE (-1)

/* "Point" for "com/acme/Shapes$Point". */
static const char *simple_name(const char *name) {
    const char *simple = name;
    for (; *name; name++)
        if ((*name == '/' || *name == '$') && name[1])
            simple = name + 1;
    return simple + strspn(simple, "0123456789");
}

static bool is_scalar(const struct value_tree *value) {
    return value->shape <= SHAPE_SPELLED;
}

static size_t width_of(const struct value_tree *value);

// NOLINTBEGIN(misc-no-recursion): the reader has bounded the nesting
static void write_tree(struct writer *out, const struct value_tree *value, int indent,
                       size_t column);

static void write_member(struct writer *out, const struct value_tree *member, int indent) {
    if (member->name)
        write_format(out, "%s=", member->name);
    write_tree(out, member, indent,
               (size_t)MAX(indent, 0) + (member->name ? strlen(member->name) + 1 : 0));
}

static void write_separator(struct writer *out, bool is_first, int indent) {
    write_literal(out, is_first ? "" : indent == ONE_LINE ? ", " : ",");
    if (indent == ONE_LINE)
        return;
    write_literal(out, "\n");
    write_format(out, "%*s", indent, "");
}

static void write_members(struct writer *out, const struct value_tree *value, const char *brackets,
                          int indent) {
    size_t count = value->members.count, column = LINE_WIDTH;
    int inner = indent == ONE_LINE ? ONE_LINE : indent + 2;
    write_bytes(out, brackets, 1);
    for (const struct value_tree *member = value->members.items; count--; member++) {
        /* Numbers and the like fill their lines. */
        bool fills = inner != ONE_LINE && !member->name && is_scalar(member);
        size_t width = fills ? width_of(member) + 2 : LINE_WIDTH;
        bool stays = column + width <= LINE_WIDTH;
        write_separator(out, member == value->members.items, stays ? ONE_LINE : inner);
        column = (stays ? column : (size_t)MAX(inner, 0)) + width;
        write_member(out, member, inner);
    }
    if (value->is_cut) {
        write_separator(out, !value->members.count, inner);
        if (value->size != SIZE_UNKNOWN && value->size > value->members.count)
            write_format(out, "... %" PRIu64 " more", value->size - value->members.count);
        else
            write_literal(out, "...");
    }
    write_separator(out, true, indent);
    write_bytes(out, brackets + 1, 1);
}

static void write_entry(struct writer *out, const struct value_tree *entry, int indent,
                        size_t column) {
    if (entry->members.count < 2)
        return;
    write_value_tree(out, &entry->members.items[0]);
    write_literal(out, "=");
    write_tree(out, &entry->members.items[1], indent,
               indent == ONE_LINE ? 0 : column + width_of(&entry->members.items[0]) + 1);
}

static void write_holder(struct writer *out, const struct value_tree *holder, int indent,
                         size_t column) {
    if (holder->label)
        write_format(out, "%s%s", holder->label, holder->members.count ? "[" : ".empty");
    if (!holder->members.count)
        return;
    write_tree(out, holder->members.items, indent, column);
    write_literal(out, holder->label ? "]" : "");
}

static void write_tree(struct writer *out, const struct value_tree *value, int indent,
                       size_t column) {
    const struct java_value *self = &value->self;
    if (indent != ONE_LINE && (!value->members.count || column + width_of(value) < LINE_WIDTH))
        indent = ONE_LINE;
    switch (value->shape) {
    case SHAPE_PLAIN:
    case SHAPE_BUILDER:
        if (value->shape == SHAPE_BUILDER || is_string_value(self))
            write_string_value(out, self, SIZE_MAX);
        else if (self->text)
            write_format(out, "class %s", self->text);
        else
            write_java_value(out, self);
        break;
    case SHAPE_BOX:
        write_primitive(out, &value->primitive);
        break;
    case SHAPE_SPELLED:
        write_escaped(out, value->label);
        break;
    case SHAPE_HOLDER:
        write_holder(out, value, indent, column);
        break;
    case SHAPE_ENTRY:
        write_entry(out, value, indent, column);
        break;
    case SHAPE_RECORD:
        write_escaped(out, simple_name(self->class_name));
        write_members(out, value, "[]", indent);
        break;
    case SHAPE_SEQUENCE:
    case SHAPE_MAP:
        write_members(out, value, value->shape == SHAPE_MAP ? "{}" : "[]", indent);
        break;
    case SHAPE_STATICS:
        write_format(out, "class %s ", self->text ?: "?");
        write_members(out, value, "{}", indent);
        break;
    case SHAPE_OBJECT:
        write_java_value(out, self);
        write_literal(out, " ");
        write_members(out, value, "{}", indent);
        break;
    case SHAPE_CYCLE:
    case SHAPE_CLOSED:
        write_java_value(out, self);
        write_literal(out, value->shape == SHAPE_CYCLE ? " (cycle)" : " {...}");
        break;
    }
    if (value->note)
        write_format(out, " (%s)", value->note);
}

void write_value_tree(struct writer *out, const struct value_tree *value) {
    write_tree(out, value, ONE_LINE, 0);
}

static size_t width_of(const struct value_tree *value) {
    if (value->members.count > LINE_WIDTH)
        return LINE_WIDTH;
    AUTO_WRITER struct writer line = {0};
    write_value_tree(&line, value);
    return line.size;
}
// NOLINTEND(misc-no-recursion)

void write_value_block(struct writer *out, const struct value_tree *value, size_t column) {
    write_tree(out, value, 0, column);
}
