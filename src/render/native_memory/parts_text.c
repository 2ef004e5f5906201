#include "base/quantity.h"
#include "render/native_memory/parts_output.h"

#define MOST_ROWS 6
#define LEAST_ROW (256 * KIB)
#define MOST_CHANGES 20

const char *const PART_TITLES[PART_KIND_COUNT] = {"Java heap",
                                                  "Metaspace",
                                                  "Code cache",
                                                  "Thread stacks",
                                                  "The collector's tables",
                                                  "malloc, in use",
                                                  "malloc, free but kept",
                                                  "Mapped files and shared memory",
                                                  "Other anonymous mappings",
                                                  "Unexplained"};

static void write_cgroup(struct writer *out, const uint64_t *figures) {
    if (figures[CGROUP_MEMORY_USED] == CGROUP_UNKNOWN)
        return;
    write_format(out, "Its cgroup uses %s", spell_size(figures[CGROUP_MEMORY_USED]).text);
    if (figures[CGROUP_MEMORY_LIMIT] == CGROUP_UNKNOWN)
        write_literal(out, ", and has no limit");
    else
        write_format(out, " of a limit of %s", spell_size(figures[CGROUP_MEMORY_LIMIT]).text);
    if (figures[CGROUP_PAGE_CACHE] != CGROUP_UNKNOWN)
        write_format(out, "; %s of that use is page cache",
                     spell_size(figures[CGROUP_PAGE_CACHE]).text);
    write_literal(out, ".\n");
}

static void write_totals(struct writer *out, const struct memory_report *report) {
    write_style(out, STYLE_HEADING);
    write_format(out, "%s: %s", report->is_of_file ? "In the core" : "Resident",
                 spell_size(report->resident).text);
    write_style(out, STYLE_PLAIN);
    if (report->is_of_file)
        write_format(
            out,
            ". A core has no residency, so this counts the pages that %s, without read-only files",
            report->counting == COUNTS_DUMPED ? "were written to it"
                                              : "it holds and that are not all zeros");
    else
        write_format(out, ", with %s in huge pages; %s more is in swap",
                     spell_size(report->huge).text, spell_size(report->swapped).text);
    write_literal(out, ".\n");
    if (report->counted_again && !report->is_of_file)
        write_line(out, "The kernel says %s, since it counts ZGC's heap once for each mapping.",
                   spell_size(report->resident + report->counted_again).text);
    write_cgroup(out, report->cgroup.figures);
}

static void write_figures(struct writer *out, const struct memory_part *part) {
    const struct {
        const char *word;
        uint64_t bytes;
    } figures[] = {{"used", part->used},
                   {"committed", part->committed},
                   {"in swap", part->swapped},
                   {"at most", part->limit}};
    const char *separator = ": ";
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        if (!figures[i].bytes)
            continue;
        write_format(out, "%s%s %s", separator, spell_size(figures[i].bytes).text, figures[i].word);
        separator = ", ";
    }
    if (part->count)
        write_format(out, ": %s %s", spell_count(part->count).text,
                     plural(part->count, "thread", "threads"));
}

static void write_rows(struct writer *out, const struct memory_part *part) {
    size_t shown = 0;
    uint64_t rest = 0;
    for (size_t i = 0; i < part->rows.count; i++) {
        const struct memory_row *row = &part->rows.items[i];
        if (i >= MOST_ROWS || row->resident < LEAST_ROW) {
            rest += row->resident;
            continue;
        }
        write_format(out, "%18s  %10s  ", "", spell_size(row->resident).text);
        if (row->count > 1)
            write_format(out, "%s x ", spell_count(row->count).text);
        write_escaped(out, row->name);
        if (row->address)
            write_format(out, ", %sat " ADDRESS_FORMAT, row->count > 1 ? "the fullest " : "",
                         row->address);
        write_literal(out, "\n");
        shown++;
    }
    if (shown && rest >= LEAST_ROW)
        write_line(out, "%18s  %10s  %s more", "", spell_size(rest).text,
                   spell_count(part->rows.count - shown).text);
}

void write_memory_parts(struct writer *out, const struct memory_report *report) {
    write_totals(out, report);
    write_literal(out, "\n");
    for (enum part_kind kind = 0; kind < PART_KIND_COUNT; kind++) {
        const struct memory_part *part = &report->parts[kind];
        write_format(out, "%10s  %5.1f%%  %s", spell_size(part->resident).text,
                     100.0 * (double)part->resident / (double)MAX(report->resident, 1),
                     PART_TITLES[kind]);
        write_figures(out, part);
        write_literal(out, "\n");
        write_rows(out, part);
    }
}

static void write_change(struct writer *out, const struct memory_change *change) {
    uint64_t least = MIN(change->before, change->after), most = MAX(change->before, change->after);
    char amount[sizeof(struct quantity) + 1];
    (void)snprintf(amount, sizeof amount, "%c%s", change->after < change->before ? '-' : '+',
                   spell_size(most - least).text);
    struct arena texts = {0};
    write_line(out, "%11s  %10s  %10s  %s", amount, spell_size(change->before).text,
               spell_size(change->after).text, describe_change(change, &texts));
    arena_clear(&texts);
}

void write_memory_growth(struct writer *out, const struct memory_report *report) {
    const struct memory_growth *growth = &report->growth;
    if (!growth->baseline)
        return;
    write_literal(out, "\nSince the baseline:\n");
    write_line(out, "%11s  %10s  %10s", "Change", "Before", "Now");
    write_change(out, &(struct memory_change){"in all", .before = growth->baseline->resident,
                                              .after = report->resident});
    for (size_t i = 0, shown = 0; i < growth->changes.count; i++) {
        const struct memory_change *change = &growth->changes.items[i];
        if (MAX(change->before, change->after) - MIN(change->before, change->after) >= LEAST_ROW &&
            (shown++ < MOST_CHANGES || !change->name))
            write_change(out, change);
    }
}
