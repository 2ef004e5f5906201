#include "analysis/heap/class_prefetch.h"

#include "analysis/heap/class_inventory.h"
#include "analysis/heap/loader_stats.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/objects/objects.h"
#include "session/request.h"

struct rehearsal {
    struct debuggee *debuggee;
    struct view *view;
    unsigned reads;
    uint64_t last_loader;
};

static void rehearse_shape(struct view *view, uint64_t klass) {
    struct class_shape shape;
    class_shape_read(view, klass, &shape);
    class_has_type(view, klass, "");
    view_pointer(view, klass, view->layout->field.class_loader_data);
    class_of_mirror(view, class_mirror(view, klass));
    class_is_permanent(view, klass);
}

static bool ignore_holding(void *context, uint64_t object) {
    (void)context, (void)object;
    return true;
}

static void rehearse_references(struct rehearsal *rehearsal, const struct loaded_class *class) {
    struct view *view = rehearsal->view;
    if (class->loader_data != rehearsal->last_loader)
        visit_loader_handles(view, class->loader_data, ignore_holding, NULL);
    rehearsal->last_loader = class->loader_data;
    if (class->kind == CLASS_ARRAY)
        return;
    visit_class_holdings(view, class->address, ignore_holding, NULL);
    struct range maps = class_oop_maps(view->layout, &view->memory, class->address);
    if (range_size(maps)) {
        memory_pointer(&view->memory, maps.begin);
        memory_pointer(&view->memory, maps.end - WORD);
    }
}

static bool rehearse_class(void *context, const struct loaded_class *class) {
    struct rehearsal *rehearsal = context;
    struct view *view = rehearsal->view;
    struct error error;
    if (rehearsal->reads & READS_SHAPES)
        rehearse_shape(view, class->address);
    if (rehearsal->reads & READS_FIELDS)
        class_inventory_rehearse(view, class->address);
    if (rehearsal->reads & READS_REFERENCES)
        rehearse_references(rehearsal, class);
    if (rehearsal->reads & READS_METHODS && class->kind != CLASS_ARRAY)
        class_metadata_bytes(view, class->address);
    return check_not_cancelled(rehearsal->debuggee, &error);
}

struct excerpts prefetch_classes(struct debuggee *debuggee, unsigned reads) {
    AUTO_VIEW struct view before;
    struct view *view = &before;
    view_open(view, &debuggee->jvm, NULL);
    struct excerpts excerpts = {0};
    struct error error;
    /* Under these collectors, even a count of objects follows references. */
    if (reads & READS_SHAPES && view->layout->collector != COLLECTOR_STOPPING)
        reads |= READS_REFERENCES;
    /* Where it shortens no pause, it pays only for a trace, which meets each class many times. */
    if (!view->layout->has[NEED_OBJECTS] ||
        (!debuggee_runs(debuggee) && !(reads & READS_REFERENCES)))
        return excerpts;
    memory_rehearse(&view->memory, &excerpts);
    loaded_classes_visit(view, rehearse_class, &(struct rehearsal){debuggee, view, reads, 0},
                         &error);
    memory_rehearse(&view->memory, NULL);
    excerpts_allocate(&excerpts);
    return excerpts;
}
