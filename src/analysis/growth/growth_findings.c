#include "analysis/growth/comparison.h"
#include "base/quantity.h"
#include "base/writer.h"

#define ALARMING (8 * MIB)
#define MOST_FINDINGS 5

static bool is_telling(const struct growth_row *row) {
    return row->bytes >= LEAST_TELLING && row->bytes >= row->before.retained / 10;
}

/* Memory that has only changed hands, as when a shared object loses a holder, is no leak. */
static enum severity severity_of(const struct comparison *comparison,
                                 const struct growth_row *row) {
    uint64_t before = comparison->baseline->bytes;
    return !comparison->is_doubtful && !node_strength(comparison->retention->tree, row->now.node) &&
                   row->bytes >= MIN(ALARMING, before / 10) &&
                   comparison->report->reachable.bytes >= before + row->bytes / 2
               ? SEVERITY_SUSPECT
               : SEVERITY_NOTE;
}

static const char *growth_phrase(struct arena *arena, const struct growth_row *row) {
    return arena_printf(arena, "has grown by %s%s since the baseline",
                        row->is_bound ? "at least " : "", spell_size(row->bytes).text);
}

static void add_evidence(const struct comparison *comparison, struct finding *finding,
                         const struct growth_row *row) {
    if (row->is_bound)
        finding_add_evidence(finding, "in the baseline it retained at most %s",
                             spell_size(row->before.retained).text);
    else
        finding_add_evidence(
            finding, "it went from %s in %s objects to %s in %s",
            spell_size(row->before.retained).text, spell_count(row->before.objects).text,
            spell_size(row->now.retained).text, spell_count(row->now.objects).text);
    finding_add_evidence(finding, "the reachable heap went from %s to %s",
                         spell_size(comparison->baseline->bytes).text,
                         spell_size(comparison->report->reachable.bytes).text);
}

/* NULL if no path is just that suspect. */
static const struct heap_part *path_of(const struct comparison *comparison,
                                       const struct heap_suspect *suspect) {
    const struct heap_parts *paths = &comparison->report->paths;
    for (const struct heap_part *part = paths->list.items;
         part && part < paths->list.items + paths->list.count; part++)
        if (part->node == suspect->node && (part->instances > 1) == (suspect->instances > 1))
            return part;
    return NULL;
}

static void tell_of_suspect(const struct comparison *comparison,
                            const struct heap_suspect *suspect) {
    struct arena *arena = &comparison->report->arena;
    struct finding *finding = suspect->finding;
    const struct heap_part *part = path_of(comparison, suspect);
    if (!part || !finding)
        return;
    struct growth_row row = compare_part(comparison, part, true);
    if (suspect->is_explained) {
        if (is_telling(&row))
            finding->summary = arena_printf(arena, "%s; %s %s", finding->summary, part->name,
                                            growth_phrase(arena, &row));
        return;
    }
    if (row.bytes || !row.is_bound)
        add_evidence(comparison, finding, &row);
    if (is_telling(&row)) {
        finding->summary =
            arena_printf(arena, "%s; it %s", finding->summary, growth_phrase(arena, &row));
        finding->severity = MIN(finding->severity, severity_of(comparison, &row));
    } else if (!row.is_bound) {
        finding->summary = arena_printf(
            arena, "%s; it has %s since the baseline", finding->summary,
            row.bytes ? arena_printf(arena, "grown by only %s", spell_size(row.bytes).text)
                      : "not grown");
    }
    if (strstr(finding->next ?: "", "--baseline") && (row.bytes || !row.is_bound))
        finding->next = is_telling(&row)
                            ? "See what adds to it and what should remove from it."
                            : "It may be a cache that is full, or a leak that is slow. Compare "
                              "again after a longer time.";
}

static bool is_suspect(const struct comparison *comparison, const struct growth_row *row) {
    const struct retention_report *report = comparison->report;
    for (size_t i = 0; i < report->suspects.count; i++) {
        const struct heap_part *part = path_of(comparison, &report->suspects.items[i]);
        if (part && part->name == row->now.name && report->suspects.items[i].finding)
            return true;
    }
    return false;
}

bool add_growth_findings(const struct comparison *comparison) {
    struct retention_report *report = comparison->report;
    for (size_t i = 0; i < report->suspects.count; i++)
        tell_of_suspect(comparison, &report->suspects.items[i]);
    for (size_t i = 0, added = 0; i < report->growth.paths.count && added < MOST_FINDINGS; i++) {
        const struct growth_row *row = &report->growth.paths.items[i];
        if (!is_telling(row) || is_suspect(comparison, row))
            continue;
        added++;
        struct finding *finding =
            finding_add(&report->findings, FINDING_HEAP_SUSPECT, severity_of(comparison, row),
                        "%s %s, and retains %s", row->now.name, growth_phrase(&report->arena, row),
                        share_phrase(comparison->retention, row->now.retained));
        finding->weight = row->bytes;
        finding->next = "See what adds to it and what should remove from it. If it grows again in "
                        "a later comparison, it is likely a leak.";
        add_evidence(comparison, finding, row);
        struct heap_path path;
        if (!describe_path(comparison->retention, row->now.node, FROM_ANYWHERE, &path))
            return false;
        finding_add_evidence(
            finding, "%s the %s at " ADDRESS_FORMAT ", whose shortest path is: %s",
            row->now.instances > 1 ? "the largest there is" : "it is", row->now.class_name,
            shown_address(comparison->retention->tree,
                          node_address(comparison->retention->tree, row->now.node)),
            path_phrase(comparison->retention, &path));
    }
    return true;
}
