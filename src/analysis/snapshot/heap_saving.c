/* What --heap adds: the used heap in large pieces, and each page that a heap command may read. */
#include "analysis/heap/heap_copy.h"
#include "analysis/heap/rehearsal.h"
#include "analysis/snapshot/snapshot_parts.h"
#include "analysis/values/properties.h"
#include "hotspot/code/blob_cursor.h"
#include "hotspot/code/oop_maps.h"
#include "hotspot/errors/event_logs.h"
#include "hotspot/perf_counters.h"
#include "target/direct.h"

#define MOST_PART_BYTES (16 * MIB)

/* A piece without a buffer is read from a JVM that stays held until it is written. */
static bool add_pieces(struct snapshot *snapshot, struct range range) {
    struct target *source = snapshot->files;
    bool is_held = source->can.run && !frozen_copy_of(source);
    for (uint64_t at = range.begin, size; at < range.end; at += size) {
        struct span run = target_direct_span(source, at);
        size = is_held ? range.end - at
                       : MIN(run.done ? run.address + run.done : align_up(at + 1, COPY_PAGE_BYTES),
                             range.end) -
                             at;
        struct span piece = {at, run.done ? (uint8_t *)run.buffer + (at - run.address) : NULL, size,
                             size};
        if (!is_held && !run.done && target_read(source, at, &(uint8_t){0}, 1))
            recording_load(snapshot->recording, (struct range){at, at + size}, true);
        if ((is_held || run.done) && !ARRAY_APPEND(&snapshot->pieces, &piece, 1))
            return false;
    }
    return true;
}

/* The copy was made for this, so it has every page that a rehearsal would ask for. */
static bool add_copied_pages(struct snapshot *snapshot) {
    const span_list *pages = &frozen_copy_of(snapshot->files)->pages;
    typeof(snapshot->pieces) *pieces = &snapshot->pieces;
    size_t large = pieces->count;
    for (const struct span *page = pages->items; page < pages->items + pages->count; page++)
        if (page->done == page->size && !span_holding(pieces->items, large, page->address) &&
            !ARRAY_APPEND(pieces, page, 1))
            return false;
    sort_by_address(pieces->items, pieces->count, sizeof *pieces->items);
    return true;
}

static void show_no_progress(const char *phase, uint64_t done, uint64_t total) {
    (void)phase, (void)done, (void)total;
}

/* What describes compiled frames lies outside the code cache, and any may be in a stack chunk. */
static void ask_about_code(struct view *view, struct snapshot *snapshot) {
    struct blob_cursor cursor = {0};
    for (const struct blob *blob; (blob = next_blob(view, &cursor));) {
        const struct range parts[] = {blob->pc_records, blob->scopes, blob->metadata};
        for (const struct range *part = parts; part < parts + COUNT_OF(parts); part++)
            if (range_size(*part) <= MOST_PART_BYTES &&
                !span_holding(snapshot->pieces.items, snapshot->pieces.count, part->begin))
                recording_load(snapshot->recording, *part, true);
        oop_maps_prefetch(view, blob);
    }
}

static void ask_about_runtime(struct inspection *inspection) {
    struct error ignored;
    struct properties properties = {0};
    properties_read(inspection, &properties, &ignored);
    free(properties.list.items);
    vm_arguments_read(inspection->view, &(struct vm_arguments){0}, &ignored);
    event_logs_read(inspection->view, SIZE_MAX, &(event_logs){0}, &ignored);
    struct perf_counters counters = {0};
    perf_counters_read(inspection->view, &counters, &ignored);
    free(counters.list.items);
}

static bool save_graph(struct inspection *inspection, bool is_copied, struct error *error) {
    struct snapshot *snapshot = inspection->debuggee->target->snapshot;
    struct jvm_graph graph;
    range_list ranges = {0};
    bool succeeded =
        jvm_graph_begin(&graph, inspection, show_no_progress, error) &&
        (list_heap_ranges(&graph, READS_EVERYTHING, &ranges) || error_no_memory(error));
    for (size_t i = 0; succeeded && i < ranges.count; i++)
        succeeded = add_pieces(snapshot, ranges.items[i]) || error_no_memory(error);
    if (succeeded) {
        /* The JVM may be running again, so what the copy lacks comes first. */
        ask_about_runtime(inspection);
        ask_about_code(inspection->view, snapshot);
        if (is_copied)
            rehearse_unloadable_classes(&graph, READS_EVERYTHING);
        else
            rehearse_heap_job(&graph, READS_EVERYTHING, NULL);
        succeeded = !is_copied || add_copied_pages(snapshot) || error_no_memory(error);
    }
    free(ranges.items);
    jvm_graph_end(&graph);
    return succeeded;
}

bool save_heap(struct debuggee *copy, bool is_copied, struct error *error) {
    static const struct dump_request WITH_LOCALS = {.details = true, .locals = true};
    struct inspection inspection;
    bool succeeded = inspection_begin(&inspection, copy, true, error) &&
                     save_graph(&inspection, is_copied, error);
    inspection_end(&inspection);
    return succeeded && debuggee_diagnose(copy, &WITH_LOCALS,
                                          (struct diagnosis_options){.all_virtual = true}, error);
}
