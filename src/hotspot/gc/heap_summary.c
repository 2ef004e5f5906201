#include "hotspot/gc/collectors.h"
#include "hotspot/gc/heap_state.h"

bool heap_summary_read(struct view *view, struct heap_summary *summary, struct error *error) {
    struct heap_activity before, after;
    heap_activity_now(view, &before);
    AUTO_VIEW struct view later;
    view_open_later(&later, view);
    struct heap_reader reader = heap_reader_open(&later);
    *summary = (struct heap_summary){.kind = reader.kind, .reserved = reader.reserved};
    collector_of(&reader)->summarize(&reader, summary);
    heap_activity_now(view, &after);
    summary->is_in_flux =
        before.collecting || after.collecting || before.collections != after.collections;
    return heap_reader_finish(&reader, error);
}

static const struct heap_setting WANTED[] = {
    {.name = "MinHeapFreeRatio"},
    {.name = "MaxHeapFreeRatio"},
    {"MaxHeapSize", .is_size = true},
    {"NewSize", .is_size = true},
    {"MaxNewSize", .is_size = true},
    {"OldSize", .is_size = true},
    {.name = "NewRatio"},
    {.name = "SurvivorRatio"},
    {"MetaspaceSize", .is_size = true},
    {"CompressedClassSpaceSize", .is_size = true},
    {"MaxMetaspaceSize", .is_size = true},
};
_Static_assert(COUNT_OF(WANTED) <= MAX_HEAP_SETTINGS, "make room");

/* The width of a count or a ratio varies between releases, but its low half holds all of it. */
static bool read_flag(struct view *view, struct heap_setting *flag, struct error *error) {
    return memory_read(&view->memory, layout_flag_address(view->layout, flag->name), &flag->value,
                       flag->is_size ? WORD : sizeof(uint32_t)) ||
           error_set(error, ERROR_BAD_DATA, "the flag %s cannot be read", flag->name);
}

bool heap_settings_read(struct view *view, struct heap_settings *settings, struct error *error) {
    const struct layout *layout = view->layout;
    struct heap_setting threads = {.name = "ParallelGCThreads"};
    if (!read_flag(view, &threads, error))
        return false;
    *settings = (struct heap_settings){
        .uses_tlabs = layout_flag_is_on(layout, &view->memory, "UseTLAB", false),
        .uses_parnew = layout_flag_is_on(layout, &view->memory, "UseParNewGC", false),
        .parallel_threads = (uint32_t)threads.value};
    for (size_t i = 0; i < COUNT_OF(WANTED); i++) {
        if (!layout_flag_address(layout, WANTED[i].name))
            continue;
        settings->items[settings->count] = WANTED[i];
        if (!read_flag(view, &settings->items[settings->count++], error))
            return false;
    }
    return true;
}
