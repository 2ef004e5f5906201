#include "analysis/native_memory/survey.h"
#include "base/quantity.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/reservations/reservations.h"

#define NEAR_PERCENT 90
#define NOTABLE_THREADS 1000
#define SUSPECT_THREADS 2000
#define MOST_EVIDENCE 3

static bool is_near(uint64_t bytes, uint64_t limit) {
    return limit && bytes >= limit / 100 * NEAR_PERCENT;
}

static void check_threads(struct memory_report *report) {
    const struct memory_part *stacks = &report->parts[PART_THREAD_STACKS];
    if (stacks->count < NOTABLE_THREADS)
        return;
    struct finding *finding =
        finding_add(&report->findings, FINDING_NATIVE_MEMORY,
                    stacks->count < SUSPECT_THREADS ? SEVERITY_NOTE : SEVERITY_SUSPECT,
                    "%s threads have %s of stacks", spell_count(stacks->count).text,
                    spell_size(stacks->resident).text);
    finding->weight = stacks->resident;
    for (size_t i = 0, shown = 0; i < stacks->rows.count && shown < MOST_EVIDENCE; i++) {
        const struct memory_row *row = &stacks->rows.items[i];
        if (row->count < stacks->count / 10)
            continue;
        finding_add_evidence(finding, "%s are named \"%s\", and have %s",
                             spell_count(row->count).text, row->name,
                             spell_size(row->resident).text);
        shown++;
    }
    finding_add_evidence(finding, "whether they are all needed is not known");
    finding->next =
        "Run `stack` to see what they wait for. Bound the pool that makes them, or shut "
        "down the executors that are no longer used.";
}

/* The kernel can drop the pages of files, so those do not take the heap's room. */
static void check_heap_limit(struct memory_report *report, uint64_t limit) {
    const struct memory_part *heap = &report->parts[PART_JAVA_HEAP];
    uint64_t outside =
        report->resident - heap->resident - report->parts[PART_MAPPED_FILES].resident;
    if (!heap->limit || heap->limit + outside <= limit)
        return;
    struct finding *finding = finding_add(
        &report->findings, FINDING_LIMIT, SEVERITY_SUSPECT,
        "the heap may grow to %s, which leaves no room in the container's memory limit of %s",
        spell_size(heap->limit).text, spell_size(limit).text);
    finding_add_evidence(finding, "%s is resident outside the heap, without mapped files",
                         spell_size(outside).text);
    finding_add_evidence(finding, "%s of the heap is resident, and it may never need the rest",
                         spell_size(heap->resident).text);
    finding->next =
        outside < limit
            ? arena_printf(&report->arena,
                           "Set -Xmx or -XX:MaxRAMPercentage so that the heap stays well below %s, "
                           "or raise the container's limit.",
                           spell_size(limit - outside).text)
            : "Raise the container's limit.";
}

static void check_cgroup_use(struct memory_report *report, uint64_t limit) {
    uint64_t used = report->cgroup.figures[CGROUP_MEMORY_USED];
    uint64_t cache = report->cgroup.figures[CGROUP_PAGE_CACHE];
    if (used == CGROUP_UNKNOWN || cache == CGROUP_UNKNOWN || !is_near(used, limit))
        return;
    uint64_t own = report->resident - report->parts[PART_MAPPED_FILES].resident;
    bool is_tight = is_near(MAX(own, used - MIN(cache, used)), limit);
    struct finding *finding =
        finding_add(&report->findings, FINDING_LIMIT, is_tight ? SEVERITY_SUSPECT : SEVERITY_NOTE,
                    "the container uses %s of its memory limit of %s%s", spell_size(used).text,
                    spell_size(limit).text, is_tight ? "" : ", but part of that is page cache");
    finding->weight = used;
    finding_add_evidence(finding, "this JVM has %s resident", spell_size(report->resident).text);
    finding_add_evidence(finding,
                         "%s is page cache, which the kernel drops first, unless it is in a tmpfs",
                         spell_size(cache).text);
    finding->next = is_tight ? "The kernel kills a process when the limit is reached. Shrink the "
                               "largest part that `memory` shows, or raise the limit."
                             : "Check that no tmpfs, such as /dev/shm, is filling up.";
}

static void check_metaspace(struct memory_report *report, const char *name, uint64_t committed,
                            uint64_t limit, const char *flag) {
    if (!is_near(committed, limit))
        return;
    struct finding *finding = finding_add(&report->findings, FINDING_LIMIT, SEVERITY_SUSPECT,
                                          "%s has committed %s of its limit of %s", name,
                                          spell_size(committed).text, spell_size(limit).text);
    finding_add_evidence(finding, "whether a collection would unload some classes is not known");
    finding->next = arena_printf(&report->arena,
                                 "Run `heap` to look for class loaders that have leaked. If the "
                                 "classes are all needed, raise -XX:%s.",
                                 flag);
}

/* The code cache never gives back what it has committed, so only its blobs tell. */
static uint64_t used_code_bytes(struct view *view) {
    uint64_t used = 0, least_segments = (uint32_t)size_flag(view, "CodeCacheMinBlockLength");
    for (size_t i = 0; i < view->jvm->code_heap_count; i++) {
        const struct code_heap *heap = &view->jvm->code_heaps[i];
        uint64_t position = 0;
        for (const struct blob *blob; (blob = code_cache_next(view, heap, &position));)
            used += MAX(align_up(range_size(blob->info.whole) + view->layout->size.heap_block,
                                 UINT64_C(1) << heap->segment_shift),
                        least_segments << heap->segment_shift);
    }
    return used;
}

static void check_code_cache(struct survey *survey) {
    struct memory_part *part = &survey->report->parts[PART_CODE_CACHE];
    if (part->committed < part->limit / 2)
        return;
    part->used = used_code_bytes(survey->inspection.view);
    if (!is_near(part->used, part->limit))
        return;
    struct finding *finding =
        finding_add(&survey->report->findings, FINDING_LIMIT, SEVERITY_SUSPECT,
                    "the code cache holds %s of its limit of %s", spell_size(part->used).text,
                    spell_size(part->limit).text);
    finding_add_evidence(finding, "once it is full, the JVM discards code or stops compiling");
    finding->limit = LIMIT_CODE_CACHE;
    finding->next = "Raise -XX:ReservedCodeCacheSize.";
}

void find_memory_limits(struct survey *survey) {
    struct memory_report *report = survey->report;
    const struct memory_part *metaspace = &report->parts[PART_METASPACE];
    uint64_t limit = report->cgroup.figures[CGROUP_MEMORY_LIMIT];
    check_threads(report);
    if (limit != CGROUP_UNKNOWN) {
        check_heap_limit(report, limit);
        check_cgroup_use(report, limit);
    }
    check_metaspace(report, "metaspace", metaspace->committed, metaspace->limit,
                    "MaxMetaspaceSize");
    check_metaspace(report, "the class space", survey->class_space_committed,
                    survey->class_space_limit, "CompressedClassSpaceSize");
    check_code_cache(survey);
}
