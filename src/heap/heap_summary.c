#include "heap/collectors.h"
#include "hotspot/heap_state.h"

bool heap_summary_read(struct jvm *jvm, struct heap_summary *summary, struct error *error) {
    struct heap_activity before, after;
    heap_activity_now(jvm, &before);
    jvm_advance(jvm);
    struct heap_reader reader = heap_reader_open(jvm);
    *summary = (struct heap_summary){.kind = reader.kind, .reserved = reader.reserved};
    collector_of(&reader)->summarize(&reader, summary);
    heap_activity_now(jvm, &after);
    summary->is_in_flux =
        before.collecting || after.collecting || before.collections != after.collections;
    return heap_reader_finish(&reader, error);
}
