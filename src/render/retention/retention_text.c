#include "render/retention/retention_text.h"

#include "analysis/retention/retention_report.h"
#include "base/quantity.h"
#include "render/retention/growth_output.h"
#include "render/text/findings_text.h"

/* The text leaves out what retains less than this part of the tree's top. */
#define SMALLEST_PART 100
#define LONGEST_TEXT 60

void write_table_heading(struct writer *out, const char *text) {
    write_literal(out, "\n");
    write_style(out, STYLE_HEADING);
    write_literal(out, text);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
}

static void write_share(struct writer *out, uint64_t bytes, uint64_t whole) {
    write_format(out, "%10s %5.1f%%  ", spell_size(bytes).text,
                 100.0 * (double)bytes / (double)MAX(whole, 1));
}

static void write_object(struct writer *out, const struct dominator_entry *entry) {
    if (entry->field)
        write_format(out, "%s: ", entry->field);
    if (entry->text && strcmp(entry->class_name, "java.lang.Class") == 0) {
        write_format(out, "class %s", entry->text);
    } else {
        write_escaped(out, entry->class_name);
        if (entry->text && strlen(entry->text) <= LONGEST_TEXT) {
            write_literal(out, " ");
            write_quoted(out, entry->text, '"');
        }
    }
    write_style(out, STYLE_FAINT);
    write_format(out, " " ADDRESS_FORMAT, entry->address);
    write_style(out, STYLE_PLAIN);
    write_literal(out, "\n");
}

// NOLINTNEXTLINE(misc-no-recursion): the tree's depth is limited
static void write_children(struct writer *out, const struct dominator_entry *entry, uint64_t least,
                           uint64_t whole, int depth) {
    const struct dominator_entry *child = entry->children.items,
                                 *last_child = child + entry->children.count;
    struct class_share others = {0};
    for (; child < last_child && (!depth || child->retained >= least); child++) {
        write_share(out, child->retained, whole);
        write_format(out, "%*s", 2 * depth, "");
        write_object(out, child);
        if (child->retained >= least)
            write_children(out, child, least, whole, depth + 1);
    }
    for (; child < last_child; child++)
        others = (struct class_share){NULL, others.objects + 1, others.retained + child->retained};
    for (const struct class_share *rest = entry->rest.items;
         rest < entry->rest.items + entry->rest.count; rest++) {
        bool is_chain = entry->folded && rest == entry->rest.items;
        if (!rest->class_name || rest->retained < least) {
            others = (struct class_share){NULL, others.objects + rest->objects,
                                          others.retained + rest->retained};
            continue;
        }
        write_share(out, rest->retained, whole);
        write_line(out, "%*s%s%s %s", 2 * depth, "", is_chain ? "a chain of " : "",
                   spell_count(rest->objects).text, rest->class_name);
    }
    if (others.objects && (!depth || others.retained >= least)) {
        write_share(out, others.retained, whole);
        write_line(out, "%*s%s %s", 2 * depth, "", spell_count(others.objects).text,
                   plural(others.objects, "other", "others"));
    }
}

static void write_tree(struct writer *out, const struct dominator_entry *top, uint64_t whole) {
    write_table_heading(out, "  Retained   Share  Object, and what it alone keeps alive");
    write_children(out, top, top->retained / SMALLEST_PART, whole, 0);
}

void write_more_rows(struct writer *out, size_t count, size_t top) {
    if (count > top)
        write_line(out, "and %s more (--top N shows more)", spell_count(count - top).text);
}

static void write_classes(struct writer *out, const struct class_row *rows, size_t count,
                          size_t top, uint64_t whole) {
    write_table_heading(out, "  Retained   Share     Shallow     Instances  Class");
    for (const struct class_row *row = rows; row < rows + MIN(count, top); row++) {
        write_share(out, row->retained, whole);
        write_line(out, "%10s %13s  %s", spell_size(row->shallow).text,
                   spell_count(row->instances).text, row->name);
    }
    write_more_rows(out, count, top);
}

static void write_loaders(struct writer *out, const struct retention_report *report) {
    write_table_heading(out, "  Retained   Share     Classes     Instances  Class loader");
    for (size_t i = 0; i < MIN(report->loaders.count, report->top); i++) {
        const struct loader_row *row = &report->loaders.items[i];
        write_share(out, row->retained, report->reachable.bytes);
        write_format(out, "%10s %13s  ", spell_count(row->classes).text,
                     spell_count(row->instances).text);
        if (row->class_name)
            write_object(out, &(struct dominator_entry){row->class_name, .address = row->address});
        else
            write_line(out, "the boot loader");
    }
    write_more_rows(out, report->loaders.count, report->top);
}

static void write_waste_rows(struct writer *out, const char *heading, const waste_rows *rows,
                             uint64_t whole) {
    if (rows->count)
        write_table_heading(out, heading);
    for (const struct waste_row *row = rows->items; row < rows->items + rows->count; row++) {
        write_share(out, row->bytes, whole);
        write_format(out, "%10s  ", spell_count(row->count).text);
        if (row->text)
            write_quoted(out, row->text, '"');
        write_line(out, "%s%s%s%s%s%s%s%s", row->is_cut ? "..." : "", row->state ?: "",
                   row->state ? " " : "", row->class_name ?: "",
                   row->owner && (row->text || row->state) ? ", " : "", row->owner ?: "",
                   row->is_estimate ? " " : "", row->is_estimate ? "(estimated)" : "");
    }
}

static void write_waste(struct writer *out, const struct waste_report *waste, uint64_t whole) {
    write_literal(out, "\n");
    write_line(out, "Duplicate strings waste %s, empty collections %s, and sparse ones %s.",
               spell_size(waste->duplicates.bytes).text, spell_size(waste->empty.bytes).text,
               spell_size(waste->sparse.bytes).text);
    /* Every JVM has a little. */
    if (waste->duplicates.bytes >= whole / SMALLEST_PART) {
        write_waste_rows(out, "    Wasted   Share      Copies  String, and what holds it",
                         &waste->values, whole);
        write_waste_rows(out, "    Wasted   Share      Copies  Holder of duplicate strings",
                         &waste->string_owners, whole);
    }
    if (waste->empty.bytes + waste->sparse.bytes >= whole / SMALLEST_PART) {
        write_waste_rows(out, "    Wasted   Share   Instances  Collection", &waste->classes, whole);
        write_waste_rows(out, "    Wasted   Share   Instances  Collection, and what holds it",
                         &waste->collection_owners, whole);
    }
}

static void write_totals(struct writer *out, const struct retention_report *report) {
    const struct heap_amount *amounts = report->by_strength;
    write_format(out, "The heap of %s has %s reachable objects in %s", report->source,
                 spell_count(report->reachable.objects).text,
                 spell_size(report->reachable.bytes).text);
    if (report->pause_us)
        write_format(out, "; it was paused for %.0f ms", (double)report->pause_us / 1000);
    write_line(out, ".");
    write_format(out, "Of those, %s are only softly reachable, and %s more weakly. ",
                 spell_size(amounts[STRENGTH_SOFT].bytes).text,
                 spell_size(report->reachable.bytes - amounts[STRENGTH_STRONG].bytes -
                            amounts[STRENGTH_SOFT].bytes)
                     .text);
    if (report->coverage.is_reachable_only)
        write_line(out, "Garbage takes the rest of the used %s.",
                   spell_size(report->coverage.total).text);
    else
        write_line(out, "Garbage takes another %s.", spell_size(amounts[STRENGTH_NONE].bytes).text);
    if (report->assumption)
        write_line(out, "%s", report->assumption);
}

void render_retention_text(struct writer *out, const void *result) {
    const struct retention_report *report = result;
    write_findings(out, &report->findings, false);
    write_totals(out, report);
    write_growth(out, report);
    write_tree(out, &report->roots, report->reachable.bytes);
    write_classes(out, report->classes.items, report->classes.count, report->top,
                  report->reachable.bytes);
    write_loaders(out, report);
    write_waste(out, &report->waste, report->reachable.bytes);
}

/* False for garbage, of which no more is known. */
static bool write_subject(struct writer *out, const struct retained_report *report) {
    const struct dominator_entry *entry = &report->entry;
    if (!entry->address) {
        write_line(out, "The heap has %s reachable objects in %s.",
                   spell_count(entry->objects).text, spell_size(entry->retained).text);
        return true;
    }
    write_object(out, entry);
    if (report->is_garbage)
        write_line(out, "It is garbage: nothing leads to it.");
    else
        write_line(out, "It retains %s bytes in %s %s, and itself takes %s.",
                   spell_count(entry->retained).text, spell_count(entry->objects).text,
                   plural(entry->objects, "object", "objects"), spell_count(entry->shallow).text);
    return !report->is_garbage;
}

void render_dominators_text(struct writer *out, const void *result) {
    const struct retained_report *report = result;
    if (write_subject(out, report) && report->entry.objects > 1)
        write_tree(out, &report->entry, report->heap_bytes);
}

void render_retained_text(struct writer *out, const void *result) {
    const struct retained_report *report = result;
    if (!write_subject(out, report))
        return;
    write_table_heading(out, report->strength ? "Its shortest path, as it has no strong one"
                                              : "Its shortest strong path");
    for (size_t i = 0; i < report->path.steps.count; i++)
        write_line(out, "  %s", report->path.steps.items[i]);
    if (report->holders.count)
        write_table_heading(out,
                            "  Retained   Share  Every path to it leads through, nearest first");
    for (size_t i = 0; i < report->holders.count; i++) {
        write_share(out, report->holders.items[i].retained, report->heap_bytes);
        write_object(out, &report->holders.items[i]);
    }
    write_classes(out, report->classes.items, report->classes.count, report->top,
                  report->heap_bytes);
}
