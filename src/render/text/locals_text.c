#include "render/text/locals_text.h"

#include "render/names.h"
#include "render/text/tree_text.h"
#include "render/text/value_text.h"

const char *variable_role_name(enum variable_role role) {
    return role == ROLE_THIS ? "this" : role == ROLE_ARGUMENT ? "argument" : "local";
}

static void write_remark(struct writer *out, const char *before, const char *text,
                         const char *after) {
    write_style(out, STYLE_FAINT);
    write_format(out, "%s%s%s", before, text, after);
    write_style(out, STYLE_PLAIN);
}

// NOLINTNEXTLINE(misc-no-recursion): eliminated objects nest only a few deep
static void write_value(struct writer *out, const struct variable_value *found) {
    if (found->state == VARIABLE_OPTIMIZED_AWAY) {
        write_remark(out, "<", "optimized away", ">");
        return;
    }
    if (found->state == VARIABLE_UNKNOWN) {
        write_remark(out, "<unknown: ", found->note, ">");
        return;
    }
    if (found->state == VARIABLE_KNOWN) {
        write_java_value(out, &found->value);
        if (found->preview) {
            write_literal(out, " = ");
            write_value_tree(out, found->preview);
        }
    } else {
        write_object_type(out, &found->value);
        write_literal(out, " {");
        for (const struct variable_value *member = found->members;
             member && member < found->members + found->member_count; member++) {
            write_literal(out, member == found->members ? "" : ", ");
            if (member->variable->role == ROLE_FIELD)
                write_format(out, "%s = ", member->variable->name ?: "?");
            write_value(out, member);
        }
        write_literal(out, found->note ? "...}" : "}");
        write_remark(out, " (", "never allocated", ")");
    }
    if (found->note)
        write_remark(out, " (", found->note, ")");
}

void write_locals(struct writer *out, const struct frame_locals *locals, int indent) {
    if (locals->unknown) {
        write_format(out, "%*s", indent, "");
        write_remark(out, "<variables unknown: ", locals->unknown, ">");
        write_literal(out, "\n");
    }
    for (size_t i = 0; i < locals->count; i++) {
        const struct java_variable *variable = locals->items[i].variable;
        write_format(out, "%*s", indent, "");
        if (variable->role != ROLE_THIS) {
            write_remark(out, "", variable_role_name(variable->role), " ");
            write_type(out, variable->signature);
            write_literal(out, " ");
        }
        if (variable->name)
            write_format(out, "%s = ", variable->name);
        else
            write_format(out, "slot %u = ", variable->index);
        write_value(out, &locals->items[i]);
        write_literal(out, "\n");
    }
}
