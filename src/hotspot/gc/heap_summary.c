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
