/* The Java heap, metaspace, the code cache and the collector's tables. */
#include "analysis/native_memory/survey.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/gc/heap_state.h"
#include "hotspot/gc/heap_summary.h"
#include "hotspot/libjvm_data.h"
#include "hotspot/reservations/reservations.h"

#define METASPACE_TRIES 3

static void note_missed(struct survey *survey, const char *what) {
    survey->has_missed_some = true;
    survey_note_gap(survey, "%s could not be found, so anonymous memory counts as unexplained",
                    what);
}

static void claim_all(struct survey *survey, const reservation_list *list, enum part_kind kind) {
    for (size_t i = 0; i < list->count; i++)
        survey_claim(survey, list->items[i].range, kind, list->items[i].name);
}

/* ZGC's heap is a memfd or a file of that name (zPhysicalMemoryBacking_linux.cpp). */
static bool is_zgc_file(const struct mapping *mapping) {
    const char *name = mapping->path ? strrchr(mapping->path, '/') : NULL;
    return name && (starts_with(name, "/memfd:java_heap") || starts_with(name, "/java_heap"));
}

/* The kernel counts a page once for each view in which it has been touched. */
static void claim_zgc_heap(struct survey *survey) {
    const struct residency *residency = &survey->residency;
    ARRAY_OF(struct range) in_file = {0};
    for (size_t i = 0; i < residency->mappings.count; i++) {
        const struct mapping *mapping = &residency->mappings.items[i].mapping;
        if (!is_zgc_file(mapping))
            continue;
        survey_claim(survey, mapping->range, PART_JAVA_HEAP, NULL);
        uint64_t bias = mapping->range.begin - mapping->file_offset;
        for (struct range rest = mapping->range, run;
             range_size(run = first_resident_run(residency, rest)); rest.begin = run.end) {
            struct range offsets = {run.begin - bias, run.end - bias};
            survey->out_of_memory |= !ARRAY_APPEND(&in_file, &offsets, 1);
        }
    }
    sort_by_address(in_file.items, in_file.count, sizeof(struct range));
    uint64_t end = 0;
    for (size_t i = 0; i < in_file.count; i++) {
        struct range run = in_file.items[i];
        survey->report->counted_again += range_size((struct range){run.begin, MIN(run.end, end)});
        end = MAX(end, run.end);
    }
    free(in_file.items);
}

static uint64_t used_bytes(const struct heap_summary *summary) {
    uint64_t used = space_usage(summary->eden).used + space_usage(summary->from).used +
                    space_usage(summary->old).used;
    /* G1's own count leaves out the regions that it is filling. */
    for (size_t i = 0; i < summary->region_count; i++)
        if (summary->regions[i].type != G1_FREE)
            used += space_usage(summary->regions[i].space).used;
    return summary->kind == HEAP_Z || summary->kind == HEAP_SHENANDOAH
               ? summary->whole.used
               : used - MIN(used, summary->old_free);
}

static void claim_heap(struct survey *survey, struct view *view) {
    struct memory_part *part = &survey->report->parts[PART_JAVA_HEAP];
    struct range reserved = uses_zgc(view) ? (struct range){0} : heap_reserved(view);
    if (uses_zgc(view))
        claim_zgc_heap(survey);
    else if (range_size(reserved))
        survey_claim(survey, reserved, PART_JAVA_HEAP, NULL);
    else
        note_missed(survey, "the Java heap");
    for (size_t i = 0; i < survey->residency.mappings.count; i++) {
        const struct mapping_usage *usage = &survey->residency.mappings.items[i];
        struct range inside = {MAX(usage->mapping.range.begin, reserved.begin),
                               MIN(usage->mapping.range.end, reserved.end)};
        part->committed += usage->mapping.writable ? range_size(inside) : 0;
        part->swapped += MIN(usage->swapped, range_size(inside));
    }
    part->limit = size_flag(view, "MaxHeapSize");
    struct heap_summary summary;
    struct error error;
    if (heap_summary_read(view, &summary, &error)) {
        part->used = used_bytes(&summary);
        part->committed = summary.committed ?: part->committed;
    } else {
        survey_note_gap(survey, "how much of the heap is used is unknown: %s", error.message);
    }
}

static void claim_class_archives(struct survey *survey, struct view *view) {
    static const char NAME[] = "shared class archive";
    survey_claim(survey, shared_metaspace(view), PART_METASPACE, NAME);
    for (size_t i = 0; i < survey->residency.mappings.count; i++) {
        const struct mapping *mapping = &survey->residency.mappings.items[i].mapping;
        if (mapping->path && ends_with(mapping->path, ".jsa"))
            survey_claim(survey, mapping->range, PART_METASPACE, NAME);
    }
}

static void claim_metaspace(struct survey *survey, struct view *view, const struct span *bss) {
    struct metaspace_map map = {0};
    /* A list that changes while it is read does not add up. */
    for (int i = 0; i < METASPACE_TRIES && !map.has_other_space; i++) {
        AUTO_VIEW struct view later;
        view_open_later(&later, view);
        survey->out_of_memory |= !metaspace_map_read(&later, &survey->residency, bss, &map);
    }
    claim_all(survey, &map.nodes, PART_METASPACE);
    claim_class_archives(survey, view);
    struct memory_part *part = &survey->report->parts[PART_METASPACE];
    uint64_t limit = size_flag(view, "MaxMetaspaceSize");
    part->limit = limit > INT64_MAX ? 0 : limit;
    survey->class_space_committed = map.class_committed;
    survey->class_space_limit = map.class_reserved;
    if (map.has_other_space)
        part->committed = map.committed;
    else
        note_missed(survey, "metaspace");
}

static void claim_code_cache(struct survey *survey, struct view *view) {
    struct memory_part *part = &survey->report->parts[PART_CODE_CACHE];
    if (!view->jvm->code_heap_count)
        note_missed(survey, "the code cache");
    for (size_t i = 0; i < view->jvm->code_heap_count; i++) {
        const struct code_heap *heap = &view->jvm->code_heaps[i];
        uint64_t size = range_size(heap->reserved);
        uint64_t map_size = align_up(size >> heap->segment_shift, survey->residency.page_size);
        survey_claim(survey, heap->reserved, PART_CODE_CACHE, NULL);
        survey_claim(survey, (struct range){heap->map, heap->map + map_size}, PART_CODE_CACHE,
                     NULL);
        part->limit += size;
        part->committed +=
            MIN(size, range_size((struct range){heap->reserved.begin, committed_end(view, heap)}));
    }
}

/* Pages that are in swap stay there, and read as zeros. Free `buffer`. */
static struct span copy_bss(struct survey *survey, struct view *view) {
    struct range bss = libjvm_bss(view);
    uint8_t *copy = calloc(range_size(bss) + 1, 1);
    survey->out_of_memory |= !copy;
    for (struct range rest = bss, run;
         copy && range_size(run = first_resident_run(&survey->residency, rest));
         rest.begin = run.end)
        target_read(survey->target, run.begin, copy + (run.begin - bss.begin), range_size(run));
    return (struct span){bss.begin, copy, range_size(bss), copy ? range_size(bss) : 0};
}

void claim_vm_memory(struct survey *survey) {
    struct view *view = survey->inspection.view;
    struct span bss = copy_bss(survey, view);
    claim_heap(survey, view);
    claim_code_cache(survey, view);
    claim_metaspace(survey, view, &bss);
    reservation_list tables = {0};
    survey->out_of_memory |= !collector_tables_read(view, &survey->residency, &bss, &tables);
    claim_all(survey, &tables, PART_GC);
    if (!tables.count && heap_kind_of(view->layout, &view->memory) != HEAP_EPSILON)
        note_missed(survey, "the collector's tables");
    free(bss.buffer);
}
