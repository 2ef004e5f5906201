#include "analysis/addresses/jhsdb_places.h"

#include "analysis/values/vm_types.h"
#include "hotspot/classes/classes.h"
#include "hotspot/code/method_data.h"
#include "hotspot/objects/objects.h"

/* All but the heap, which needs a stop. */
static struct jhsdb_place structure_at(const struct inspection *inspection, uint64_t address) {
    struct view *view = inspection->view;
    AUTO_THREAD_RECORDS struct thread_records none = {0};
    const char *name = vm_type_at(inspection, &none, address) ?: "";
    const struct vm_type_entry *type = vmstructs_type(&view->layout->tables, name);
    struct jhsdb_place place = {.profiled = profiled_method(view, address)};
    if (type && strcmp(type->superclass ?: "", "JavaThread") == 0)
        place.thread_type = name;
    if (strcmp(name, "ConstantPool") == 0)
        place.pool_holder =
            class_name(view, view_pointer(view, address, view->layout->field.pool_holder));
    return place;
}

bool has_jhsdb_place(struct inspection *inspection, uint64_t address) {
    struct jhsdb_place place = structure_at(inspection, address);
    return place.thread_type || place.pool_holder || place.profiled ||
           is_in_heap(inspection->view, address);
}

static void find_buffer(struct inspection *inspection, uint64_t address,
                        struct jhsdb_place *place) {
    struct view *view = inspection->view;
    const struct buffer_layout *layout = buffer_layout_of(view->layout);
    for (size_t i = 0; !layout->missing && i < inspection->thread_count; i++) {
        const struct java_thread *java = inspection->threads[i].java;
        uint64_t buffer = java ? java->address + layout->buffer.place : 0;
        struct range used = {view_pointer(view, buffer, layout->start),
                             view_pointer(view, buffer, layout->top)};
        if (!used.begin || !range_contains(used, address))
            continue;
        uint64_t end = view_pointer(view, buffer, layout->end);
        place->allocator = &inspection->threads[i];
        place->buffer = (struct heap_space){{used.begin, end}, used.end};
        place->buffer_hard_end = end + buffer_reserve(view->layout, &view->memory);
    }
}

struct jhsdb_place jhsdb_place_of(struct inspection *inspection, const struct heap_summary *heap,
                                  uint64_t address) {
    struct jhsdb_place place = structure_at(inspection, address);
    if (heap && is_in_heap(inspection->view, address)) {
        place.heap = heap;
        find_buffer(inspection, address, &place);
    }
    return place;
}
