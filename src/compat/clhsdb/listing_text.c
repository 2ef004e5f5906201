#include "compat/clhsdb/listing_text.h"

#include "compat/clhsdb/class_text.h"
#include "compat/clhsdb/code_record_text.h"
#include "compat/clhsdb/location_text.h"
#include "render/text/location_label.h"

#define TAB "    "
#define BYTES_PER_LINE 16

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

void write_listing(struct writer *out, const struct listing *listing, uint64_t marked) {
    write_head(out, listing);
    size_t mark = 0, record = 0, map = 0;
    for (size_t i = 0; i < listing->lines.count; i++) {
        const struct code_line *line = &listing->lines.items[i];
        for (; mark < listing->marks.count && listing->marks.items[mark].address < line->range.end;
             mark++)
            write_line(out, "[%s]", listing->marks.items[mark].name);
        if (marked && range_contains(line->range, marked))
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
