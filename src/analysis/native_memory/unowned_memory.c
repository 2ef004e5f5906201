/* The findings about memory in use that no known holder accounts for. */
#include "analysis/native_memory/memory_report.h"
#include "base/quantity.h"
#include "base/writer.h"

#define MOST_EVIDENCE 3

static void remember(struct memory_report *report, struct finding *finding, uint64_t bytes) {
    finding->weight = bytes;
    finding_add_evidence(finding, "whether it is still needed is not known");
    report->findings.out_of_memory |= !ARENA_APPEND(&report->arena, &report->unowned, finding);
}

static uint64_t percent_of(const struct memory_report *report, uint64_t bytes) {
    return bytes * 100 / MAX(report->resident, 1);
}

/*
 * Holders count what was allocated. The JDK fills a buffer with zeros, but zlib touches only part
 * of a stream, so what is not resident in the arenas' chunks is taken to be the streams'.
 */
static uint64_t resident_in_holders(const struct memory_report *report) {
    const struct chunk_total *used = &report->malloc.usage.used, *mapped = &report->malloc.mapped;
    uint64_t untouched = used->bytes - used->resident - (mapped->bytes - mapped->resident);
    uint64_t streams = 0;
    for (size_t i = 0; i < report->holders.list.count; i++) {
        const struct holder *holder = report->holders.list.items[i];
        if (holder->kind == HOLDER_INFLATERS || holder->kind == HOLDER_DEFLATERS)
            streams += holder->amount.bytes;
    }
    return holders_malloc_bytes(&report->holders) - MIN(streams, untouched);
}

static void add_groups(struct memory_report *report, struct finding *finding, uint64_t least) {
    const struct malloc_report *chunks = &report->malloc;
    const struct size_band *band = &chunks->fullest_band;
    if (chunks->groups.count && band->total.resident > 2 * chunks->groups.items[0].total.resident)
        finding_add_evidence(finding, "%s in %s chunks of various sizes from %s to %s",
                             spell_size(band->total.resident).text,
                             spell_count(band->total.count).text,
                             spell_size(band->sizes.begin).text, spell_size(band->sizes.end).text);
    for (size_t i = 0; i < MIN(chunks->groups.count, MOST_EVIDENCE); i++) {
        const struct chunk_group *group = &chunks->groups.items[i];
        if (group->total.resident >= least)
            finding_add_evidence(
                finding, "%s in %s %s of %s bytes%s", spell_size(group->total.resident).text,
                spell_count(group->total.count).text, plural(group->total.count, "chunk", "chunks"),
                spell_count(group->size).text, describe_hint(group, &report->arena));
    }
}

static void add_tracking(const struct tracked_malloc *tracked, struct finding *finding) {
    finding_add_evidence(finding, "Native Memory Tracking has %s as the VM's, with %s under %s",
                         spell_size(tracked->bytes).text,
                         spell_size(tracked->categories.items[0].bytes).text,
                         tracked->categories.items[0].name);
}

static void judge_malloc(struct memory_report *report) {
    const struct malloc_report *chunks = &report->malloc;
    uint64_t used = chunks->usage.used.resident + chunks->replaced.resident;
    uint64_t held = MIN(used, resident_in_holders(report)), rest = used - held;
    enum severity severity;
    if (!is_notable_share(rest, report->resident, &severity))
        return;
    bool is_replaced = chunks->replaced.resident > chunks->usage.used.resident;
    bool has_holders = held >= used / 20;
    uint64_t named = has_holders ? rest : used;
    struct finding *finding = finding_add(&report->findings, FINDING_NATIVE_MEMORY, severity,
                                          "%s holds %s%s%s, which is %" PRIu64 "%% of the process",
                                          is_replaced ? chunks->replacement : "malloc",
                                          spell_size(named).text, is_replaced ? "" : " in use",
                                          has_holders ? " that no known holder accounts for" : "",
                                          percent_of(report, named));
    if (has_holders)
        finding_add_evidence(finding,
                             "known holders, such as direct buffers and zlib streams, have about "
                             "%s more%s",
                             spell_size(held).text,
                             is_replaced ? "" : ", so some of these chunks may be theirs");
    if (!is_replaced)
        add_groups(report, finding, rest / 20);
    if (report->tracked.categories.count)
        add_tracking(&report->tracked, finding);
    finding->next = arena_printf(
        &report->arena, "See whether it grows, with `memory --baseline`.%s%s",
        report->holders.has_owners || is_replaced
            ? ""
            : " `memory --heap` looks for Java fields that point at the chunks.",
        report->tracked.categories.count ? " `memory --nmt` divides the JVM's own share."
                                         : " Native Memory Tracking shows the JVM's own share; the "
                                           "rest is that of native libraries.");
    remember(report, finding, rest);
}

static void judge_mappings(struct memory_report *report) {
    const struct memory_part *part = &report->parts[PART_OTHER_MMAP];
    enum severity severity;
    if (!is_notable_share(part->resident, report->resident, &severity))
        return;
    struct finding *finding =
        finding_add(&report->findings, FINDING_NATIVE_MEMORY, severity,
                    "anonymous mappings outside malloc and the VM's known parts hold %s, which is "
                    "%" PRIu64 "%% of the process",
                    spell_size(part->resident).text, percent_of(report, part->resident));
    for (size_t i = 0; i < MIN(part->rows.count, MOST_EVIDENCE); i++) {
        const struct memory_row *row = &part->rows.items[i];
        if (row->resident >= part->resident / 20)
            finding_add_evidence(finding, "%s in %s x %s, such as at " ADDRESS_FORMAT,
                                 spell_size(row->resident).text, spell_count(row->count).text,
                                 row->name, row->address);
    }
    finding->next = "See whether it grows, with `memory --baseline`. Look for a native library "
                    "that calls mmap, or has an allocator of its own.";
    remember(report, finding, part->resident);
}

void judge_memory_owners(struct memory_report *report) {
    while (report->unowned.count)
        finding_remove(report->unowned.items[--report->unowned.count]);
    holders_add_findings(&report->holders, &report->findings);
    judge_malloc(report);
    judge_mappings(report);
}
