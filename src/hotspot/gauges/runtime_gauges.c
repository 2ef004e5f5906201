/* Where the VM counts its safepoints, its code and its errors. */
#include "hotspot/gauges/gauges.h"
#include "hotspot/libjvm_data.h"
#include "hotspot/perf_counters.h"

static const struct named_gauge {
    enum gauge gauge;
    const char *name;
} SYMBOLS[] = {
    {GAUGE_START_NS, "_ZL18initial_time_count"},
    {GAUGE_SAFEPOINT_STATE, "_ZN20SafepointSynchronize6_stateE"},
    {GAUGE_SAFEPOINT_COUNTER, "_ZN20SafepointSynchronize18_safepoint_counterE"},
    {GAUGE_COMPILER_STATE, "_ZN13CompileBroker24_should_compile_new_jobsE"},
    {GAUGE_OUT_OF_MEMORY_ERRORS, "_ZN10Exceptions37_out_of_memory_error_java_heap_errorsE"},
    {GAUGE_OUT_OF_MEMORY_ERRORS, "_ZN10Exceptions37_out_of_memory_error_metaspace_errorsE"},
    {GAUGE_OUT_OF_MEMORY_ERRORS, "_ZN10Exceptions43_out_of_memory_error_class_metaspace_errorsE"},
};

static const struct named_gauge COUNTERS[] = {
    {GAUGE_START_DATE_MS, "sun.rt.createVmBeginTime"}, {GAUGE_SAMPLED_UPTIME, "sun.os.hrt.ticks"},
    {GAUGE_LOADED_CLASSES, "java.cls.loadedClasses"},  {GAUGE_SAFEPOINTS, "sun.rt.safepoints"},
    {GAUGE_SAFEPOINT_TIME, "sun.rt.safepointTime"},
};

static void add_collector_counter(struct gauges *gauges, const struct perf_counter *counter) {
    static const char PREFIX[] = "sun.gc.collector.";
    if (!starts_with(counter->name, PREFIX))
        return;
    unsigned number = (unsigned)(counter->name[strlen(PREFIX)] - '0');
    if (number >= MAX_TIMED_COLLECTORS)
        return;
    if (ends_with(counter->name, ".time"))
        gauge_add(gauges, GAUGE_PAUSE_TIME, counter->address, WORD, 1);
    else if (ends_with(counter->name, ".lastEntryTime"))
        gauge_add(gauges, GAUGE_PAUSE_ENTRY + number, counter->address, WORD, 1);
    else if (ends_with(counter->name, ".lastExitTime"))
        gauge_add(gauges, GAUGE_PAUSE_EXIT + number, counter->address, WORD, 1);
}

static void add_counters(struct gauges *gauges, struct view *view) {
    struct perf_counters counters;
    struct error ignored;
    perf_counters_read(view, &counters, &ignored);
    for (size_t i = 0; i < counters.list.count; i++) {
        const struct perf_counter *counter = &counters.list.items[i];
        for (size_t j = 0; counter->is_number && j < COUNT_OF(COUNTERS); j++)
            if (strcmp(counter->name, COUNTERS[j].name) == 0)
                gauge_add(gauges, COUNTERS[j].gauge, counter->address, WORD, 1);
        /* Shenandoah's counters time its concurrent phases too. */
        if (counter->is_number && view->layout->collector != COLLECTOR_SHENANDOAH)
            add_collector_counter(gauges, counter);
        if (counter->text && strcmp(counter->name, "sun.gc.cause") == 0)
            gauges->cause = counter->address;
        if (counter->text && strcmp(counter->name, "sun.gc.lastCause") == 0)
            gauges->last_cause = counter->address;
    }
    free(counters.list.items);
}

/*
 * After the exported _log2_segment_size come _next_segment and the free list. From JDK 9, the
 * heap's name follows three words after _freelist_segments, and then five ints (memory/heap.hpp).
 */
static void add_code_heap(struct gauges *gauges, struct view *view, const struct code_heap *heap) {
    const int64_t segment = (int64_t)1 << heap->segment_shift;
    uint64_t next = heap->address + view->layout->field.code_heap_shift.place + WORD, name = 0;
    for (uint64_t at = next + 6 * WORD; at >= next + 5 * WORD; at -= WORD)
        name = lies_in_libjvm(view, memory_pointer(&view->memory, at)) ? at : name;
    bool is_only_heap = view->layout->field.single_code_heap.size;
    if (!is_only_heap && !name)
        return;
    gauge_add_constant(gauges, GAUGE_CODE_MAX, range_size(heap->reserved));
    gauge_add(gauges, GAUGE_CODE_USED, next, WORD, segment);
    gauge_add(gauges, GAUGE_CODE_USED, is_only_heap ? next + 2 * WORD : name - 3 * WORD, WORD,
              -segment);
    if (is_only_heap)
        gauge_add_symbol(gauges, GAUGE_CODE_FULL_COUNT, view,
                         "_ZN9CodeCache19_codemem_full_countE");
    else
        gauge_add(gauges, GAUGE_CODE_FULL_COUNT, name + 3 * WORD, sizeof(int32_t), 1);
}

void locate_runtime_gauges(struct gauges *gauges, struct view *view) {
    for (size_t i = 0; i < COUNT_OF(SYMBOLS); i++)
        gauge_add_symbol(gauges, SYMBOLS[i].gauge, view, SYMBOLS[i].name);
    if (jvm_has_sweeper(view))
        gauge_add_symbol(gauges, GAUGE_SWEPT_METHODS, view,
                         "_ZN14NMethodSweeper28_total_nof_methods_reclaimedE");
    add_counters(gauges, view);
    for (size_t i = 0; i < view->jvm->code_heap_count; i++)
        add_code_heap(gauges, view, &view->jvm->code_heaps[i]);
}
