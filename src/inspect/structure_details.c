/* The VM's own structure, and its field, at an address that nothing else explains. */
#include <inttypes.h>

#include "hotspot/monitors.h"
#include "hotspot/objects.h"
#include "inspect/detail_parts.h"
#include "inspect/vm_types.h"
#include "vm/member_search.h"

/* Past the largest Klass, without its tables. */
#define LARGEST_STRUCTURE (1 * KIB)

static const char *owner_of(struct inspection *inspection, uint64_t structure) {
    struct jvm *jvm = inspection->jvm;
    struct location start = classify(&inspection->classifier, structure);
    if (start.kind == LOCATION_METHOD)
        return start.method->name;
    if (start.kind == LOCATION_KLASS)
        return class_java_name(jvm, structure);
    return start.kind == LOCATION_JAVA_THREAD
               ? arena_printf(&jvm->arena, "\"%s\"", start.thread->name ?: "")
               : NULL;
}

static const char *owner_of_monitor(struct jvm *jvm, uint64_t monitor) {
    uint64_t object = monitor_object(jvm, monitor);
    const char *type = describe_object(jvm, object, object_class(jvm, object)).type;
    return type ? arena_printf(&jvm->arena, "%s @ 0x%016" PRIx64, type, object) : NULL;
}

/* Whether the address is in a structure that begins at `start`. */
static bool try_structure(struct inspection *inspection, struct thread_records *threads,
                          uint64_t start, struct location *location) {
    struct jvm *jvm = inspection->jvm;
    const char *name = vm_type_at(inspection, threads, start);
    const struct vm_type_entry *type = name ? vmstructs_type(&jvm->layout.tables, name) : NULL;
    struct location_detail *detail =
        type && location->address - start < type->size ? new_detail(jvm, location) : NULL;
    if (!detail)
        return false;
    location->kind = LOCATION_VM_STRUCTURE;
    location->name = name;
    location->range = (struct range){start, start + type->size};
    location->part = strcmp(name, "ObjectMonitor") == 0 ? owner_of_monitor(jvm, start)
                                                        : owner_of(inspection, start);
    detail->field = vm_member_at(&jvm->layout, name, location->address - start);
    detail->remark = detail->field || location->address == start
                         ? NULL
                         : "a field that vmStructs does not describe";
    return true;
}

static void find_structure(struct inspection *inspection, struct thread_records *threads,
                           struct location *location) {
    /* These are larger, but their addresses are known. */
    const struct java_thread *thread = java_thread_before(threads, location->address);
    if (thread && try_structure(inspection, threads, thread->address, location))
        return;
    struct thread_records none = {
        0}; /* each guess would be tried on every thread of the VM's own */
    for (uint64_t distance = 0; distance < LARGEST_STRUCTURE; distance += WORD)
        if (try_structure(inspection, distance ? &none : threads,
                          align_down(location->address, WORD) - distance, location))
            return;
}

bool may_be_in_structure(const struct jvm *jvm, const struct location *location) {
    const struct mapping *mapping = location->kind == LOCATION_UNKNOWN && !location->note
                                        ? target_mapping_at(jvm->memory.target, location->address)
                                        : NULL;
    return mapping && mapping->readable && mapping->writable;
}

void add_structure_details(struct inspection *inspection, struct location *locations,
                           size_t count) {
    AUTO_THREAD_RECORDS struct thread_records threads = thread_records_of(inspection);
    for (size_t i = 0; i < count; i++)
        if (may_be_in_structure(inspection->jvm, &locations[i]))
            find_structure(inspection, &threads, &locations[i]);
}
