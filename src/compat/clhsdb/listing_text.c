#include "compat/clhsdb/listing_text.h"

#include "analysis/code/listing.h"
#include "compat/clhsdb/class_text.h"
#include "compat/clhsdb/location_text.h"
#include "render/names.h"
#include "render/text/location_label.h"
#include "render/text/value_text.h"

#define TAB "    "
#define BYTES_PER_LINE 16

static void write_method_and_class(struct writer *out, const struct titled_method *title) {
    write_method_title(out, title->method, title->generic);
    write_literal(out, " of ");
    if (title->holder) {
        write_class_title(out, title->holder);
        return;
    }
    write_literal(out, "class ");
    write_dotted(out, title->method->class_name);
    write_format(out, " @" ADDRESS_FORMAT, title->method->class_address);
}

static void write_indent(struct writer *out, size_t depth) {
    enum { FIRST = 12, STEP = 4 };
    write_format(out, "%*s", (int)(FIRST + depth * STEP), "");
}

static void write_slot(struct writer *out, struct frame_slot slot, const char *stack) {
    if (slot.register_name)
        write_escaped(out, slot.register_name);
    else
        write_format(out, "%s[%" PRIu64 "]", stack, slot.offset);
}

static void write_constant(struct writer *out, const struct code_value *value) {
    struct java_value constant = code_constant(value);
    write_format(out, "%s ", value->type_name);
    if (constant.type == 'L' && constant.bits)
        write_address(out, constant.bits);
    else
        write_java_value(out, &constant);
    write_literal(out, constant.type == 'J' ? "L" : constant.type == 'D' ? "D" : "");
}

static void write_value(struct writer *out, const struct code_value *value) {
    switch (value->place) {
    case VALUE_IN_FRAME:
    case VALUE_IN_REGISTER:
        write_slot(out, value->slot, "stack");
        write_format(out, ", %s", value->type_name);
        break;
    case VALUE_CONSTANT:
    case VALUE_IN_CODE:
        write_constant(out, value);
        break;
    case VALUE_NEVER_MADE:
        write_format(out, "#ScObj%" PRIu64, value->bits);
        break;
    case VALUE_DEAD:
        write_literal(out, "illegal");
        break;
    case VALUE_UNKNOWN:
        write_literal(out, "unknown");
        break;
    }
}

static void write_values(struct writer *out, size_t depth, const char *what, code_values values) {
    if (!values.count)
        return;
    write_indent(out, depth);
    write_format(out, "%s ", what);
    for (size_t i = 0; i < values.count; i++) {
        if (values.items[i].name)
            write_format(out, "('%s', ", values.items[i].name);
        else
            write_format(out, "([%zu], ", i);
        write_value(out, &values.items[i]);
        write_literal(out, ") ");
    }
    write_literal(out, "\n");
}

static void write_monitors(struct writer *out, size_t depth, code_values monitors) {
    if (!monitors.count)
        return;
    write_indent(out, depth);
    write_literal(out, "monitors ");
    for (size_t i = 0; i < monitors.count; i++) {
        write_literal(out, i % 2 ? ", lock = " : "(owner = ");
        write_value(out, &monitors.items[i]);
        write_literal(out, i % 2 ? ") " : "");
    }
    write_literal(out, "\n");
}

static void write_object_class(struct writer *out, const struct code_object *object) {
    const char *name = object->class_name;
    if (!name) {
        write_literal(out, object->is_merge ? "merge" : "(of an unknown class)");
    } else if (*name == '[') {
        write_object_type(out, &(struct java_value){.class_name = name,
                                                    .length = (uint32_t)object->members.count});
    } else {
        write_escaped(out, name);
    }
}

static void write_object(struct writer *out, size_t index, const struct code_object *object) {
    write_indent(out, 0);
    write_format(out, "ScObj%zu ", index);
    write_object_class(out, object);
    write_literal(out, "={");
    for (size_t i = 0; i < object->members.count; i++) {
        const struct code_value *member = &object->members.items[i];
        write_format(out, " [%s%s%zu]=(#", member->name ?: "", member->name ? " :" : "", i);
        write_value(out, member);
        write_literal(out, ")");
    }
    write_literal(out, " }\n");
}

static void write_code_record(struct writer *out, const struct code_record *record) {
    for (size_t depth = 0; depth < record->scope_count; depth++) {
        const struct code_scope *scope = &record->scopes[record->scope_count - 1 - depth];
        write_indent(out, depth);
        write_method_and_class(out, scope->title);
        write_format(out, " @ bci = %d", scope->bci);
        if (scope->line)
            write_format(out, ", line = %d", scope->line);
        write_literal(out, "\n");
        if (record->lacks_values)
            continue;
        write_values(out, depth, "locals", scope->locals);
        write_values(out, depth, "expressions", scope->operands);
        write_monitors(out, depth, scope->monitors);
    }
    for (size_t i = 0; !record->lacks_values && i < record->objects.count; i++)
        write_object(out, i, &record->objects.items[i]);
    if (record->scope_count && !record->lacks_values)
        return;
    write_indent(out, 0);
    write_literal(out, record->scope_count ? "(values that cannot be decoded, or are too many)\n"
                                           : "(a debug record that cannot be decoded)\n");
}

static void write_oop_map(struct writer *out, const struct listed_map *map) {
    static const char *const HEADINGS[OOP_MAP_KINDS] = {
        "Oops:", "NarrowOops:", "Callee saved:", "Derived oops:"};
    write_literal(out, map->rows ? "OopMap: \n" : "OopMap: (it cannot be decoded)\n");
    for (enum oop_map_kind kind = 0; map->rows && kind < OOP_MAP_KINDS; kind++) {
        size_t written = 0;
        for (const struct oop_map_row *row = map->rows; row < map->rows + map->count; row++) {
            if (row->kind != kind)
                continue;
            write_literal(out, written++ ? "  " : HEADINGS[kind]);
            write_slot(out, row->slot, "");
            if (kind >= MAPS_SAVED) {
                write_literal(out, " = ");
                write_slot(out, row->content, "");
            }
        }
        write_literal(out, written ? "\n" : "");
    }
}

static void write_nmethod_head(struct writer *out, const struct listing *listing) {
    const struct titled_method *title = listing->title;
    write_literal(out, "Disassembly for compiled method [");
    if (title)
        write_method_title(out, title->method, title->generic);
    else
        write_literal(out, "an unloaded method");
    write_line(out, " ] @" ADDRESS_FORMAT, listing->blob->whole.begin);
    write_literal(out, "\nMethod\n");
    if (title) {
        write_method_and_class(out, title);
        write_literal(out, "\n");
    }
    write_compilation(out, listing->blob->nmethod);
    write_literal(out, "\nCompiled Code\n");
}

static void write_head(struct writer *out, const struct listing *listing) {
    struct range range = listing->range;
    write_literal(out, "\n");
    switch (listing->kind) {
    case LISTING_NMETHOD:
        write_nmethod_head(out, listing);
        return;
    case LISTING_BLOB:
        write_line(out, "Disassembly for code blob %s [CodeBlob ] @" ADDRESS_FORMAT,
                   listing->blob->name, listing->blob->whole.begin);
        write_literal(out, "\nCodeBlob\n\nCompiled Code\n");
        return;
    case LISTING_CODELET:
        write_line(out, "Interpreter codelet [" ADDRESS_FORMAT "," ADDRESS_FORMAT ") - %s",
                   range.begin, range.end, listing->name);
        if (listing->previous_codelet) {
            write_literal(out, "\n");
            write_line(out, "Previous Codelet = 0x%" PRIx64, listing->previous_codelet);
        }
        break;
    case LISTING_NATIVE:
        write_line(out, "Disassembly for native function %s @" ADDRESS_FORMAT, listing->name,
                   range.begin);
        break;
    case LISTING_RAW:
        write_line(out, "Disassembly @ " ADDRESS_FORMAT, range.begin);
        break;
    }
    write_literal(out, "\nCode\n");
}

static void write_place(struct writer *out, uint64_t address) {
    write_address(out, address);
    write_literal(out, ":" TAB);
}

static void write_undecoded(struct writer *out, const struct listing *listing,
                            const struct code_line *line) {
    const uint8_t *bytes = listing->bytes + (line->range.begin - listing->range.begin);
    uint64_t size = range_size(line->range), value = 0;
    bool is_instruction = line->kind == LINE_UNSPELLED && listing->instruction_size;
    if (is_instruction || (line->kind == LINE_DATA && size == WORD)) {
        memcpy(&value, bytes, size);
        write_format(out, "%-7s 0x%0*" PRIx64, is_instruction ? ".inst" : ".quad", (int)size * 2,
                     value);
        return;
    }
    for (uint64_t i = 0; i < size; i++) {
        if (i && i % BYTES_PER_LINE == 0) {
            write_literal(out, "\n");
            write_place(out, line->range.begin + i);
        }
        write_format(out, "%s0x%02x", i % BYTES_PER_LINE ? "," : ".byte   ", bytes[i]);
    }
}

/* The address is given unless the operands have it. */
static void write_target(struct writer *out, const struct code_line *line) {
    char digits[2 * WORD + 1];
    (void)snprintf(digits, sizeof digits, "%" PRIx64, line->target.location->address);
    write_literal(out, line->target.is_indirect ? "  ; leads to" : "  ;");
    if (!line->text || !strstr(line->text, digits))
        write_format(out, " 0x%s", digits);
    write_location_label(out, line->target.location);
}

static void write_code_line(struct writer *out, const struct listing *listing,
                            const struct code_line *line) {
    write_place(out, line->range.begin);
    if (line->kind == LINE_INSTRUCTION)
        write_escaped(out, line->text);
    else if (line->kind == LINE_ZEROS)
        write_format(out, ".zero   %" PRIu64, range_size(line->range));
    else
        write_undecoded(out, listing, line);
    if (line->target.location)
        write_target(out, line);
    if (line->kind == LINE_LEFTOVER)
        write_literal(out, "  ; the rest of an overwritten instruction");
    if (line->kind == LINE_LOST)
        write_format(out, "  ; not decoded from " ADDRESS_FORMAT " on", line->range.begin);
    write_literal(out, "\n");
}

void render_listing_text(struct writer *out, const void *result) {
    const struct listing *listing = result;
    write_head(out, listing);
    size_t mark = 0, record = 0, map = 0;
    for (size_t i = 0; i < listing->lines.count; i++) {
        const struct code_line *line = &listing->lines.items[i];
        for (; mark < listing->marks.count && listing->marks.items[mark].address < line->range.end;
             mark++)
            write_line(out, "[%s]", listing->marks.items[mark].name);
        if (listing->requested && range_contains(line->range, listing->requested))
            write_literal(out, "[Requested Address]\n");
        write_code_line(out, listing, line);
        for (; record < listing->records.count &&
               listing->records.items[record].address <= line->range.end;
             record++)
            write_code_record(out, &listing->records.items[record]);
        for (; map < listing->maps.count && listing->maps.items[map].address <= line->range.end;
             map++)
            write_oop_map(out, &listing->maps.items[map]);
    }
    if (listing->next_codelet) {
        write_literal(out, "\n");
        write_line(out, "Next Codelet = 0x%" PRIx64, listing->next_codelet);
    }
    write_literal(out, "\n");
}
