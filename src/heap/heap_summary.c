#include "heap/collectors.h"

bool heap_summary_read(struct jvm *jvm, struct heap_summary *summary, struct error *error) {
    struct heap_reader reader = heap_reader_open(jvm);
    *summary = (struct heap_summary){.kind = reader.kind, .reserved = reader.reserved};
    collector_of(&reader)->summarize(&reader, summary);
    return heap_reader_finish(&reader, error);
}
