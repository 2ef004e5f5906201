/* The VM's own structure, and its field, at an address that nothing else explains. */
#include <inttypes.h>

#include "analysis/addresses/detail_parts.h"
#include "analysis/values/vm_types.h"
#include "hotspot/layout/member_search.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"

/* Past the largest Klass, without its tables. */
#define LARGEST_STRUCTURE (1 * KIB)

static const char *owner_of(struct inspection *inspection, uint64_t structure) {
    struct view *view = inspection->view;
    struct location start = classify(&inspection->classifier, structure);
    if (start.kind == LOCATION_METHOD)
        return start.method->name;
    if (start.kind == LOCATION_KLASS)
        return class_java_name(view, structure);
    return start.kind == LOCATION_JAVA_THREAD
               ? arena_printf(view->arena, "\"%s\"", start.thread->name ?: "")
               : NULL;
}

static const char *owner_of_monitor(struct view *view, uint64_t monitor) {
    uint64_t object = monitor_object(view, monitor);
    const char *type = describe_object(view, object, object_class(view, object)).type;
    return type ? arena_printf(view->arena, "%s @ 0x%016" PRIx64, type, object) : NULL;
}

/* Whether the address is in a structure that begins at `start`. */
static bool try_structure(struct inspection *inspection, struct thread_records *threads,
                          uint64_t start, struct location *location) {
    struct view *view = inspection->view;
    const char *name = vm_type_at(inspection, threads, start);
    const struct vm_type_entry *type = name ? vmstructs_type(&view->layout->tables, name) : NULL;
    struct location_detail *detail =
        type && location->address - start < type->size ? new_detail(view, location) : NULL;
    if (!detail)
        return false;
    location->kind = LOCATION_VM_STRUCTURE;
    location->name = name;
    location->range = (struct range){start, start + type->size};
    location->part = strcmp(name, "ObjectMonitor") == 0 ? owner_of_monitor(view, start)
                                                        : owner_of(inspection, start);
    detail->field = vm_member_at(view->layout, name, location->address - start);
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

bool may_be_in_structure(const struct view *view, const struct location *location) {
    const struct mapping *mapping = location->kind == LOCATION_UNKNOWN && !location->note
                                        ? target_mapping_at(view->memory.target, location->address)
                                        : NULL;
    return mapping && mapping->readable && mapping->writable;
}

void add_structure_details(struct inspection *inspection, struct location *locations,
                           size_t count) {
    AUTO_THREAD_RECORDS struct thread_records threads = thread_records_of(inspection);
    for (size_t i = 0; i < count; i++)
        if (may_be_in_structure(inspection->view, &locations[i]))
            find_structure(inspection, &threads, &locations[i]);
}
