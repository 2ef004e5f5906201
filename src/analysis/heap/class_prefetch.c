#include "analysis/heap/class_prefetch.h"

#include "analysis/heap/loader_stats.h"
#include "analysis/heap_dump/heap_dump.h"
#include "graph/jvm/edges.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/objects/objects.h"
#include "session/request.h"

struct prefetch {
    struct debuggee *debuggee;
    struct view *view;
    unsigned reads;
    uint64_t last_loader;
};

static void prefetch_shape(struct view *view, uint64_t klass) {
    struct class_shape shape;
    class_shape_read(view, klass, &shape);
    class_has_type(view, klass, "");
    view_pointer(view, klass, view->layout->field.class_loader_data);
    class_of_mirror(view, class_mirror(view, klass));
    class_is_permanent(view, klass);
}

static void ignore_target(void *context, uint64_t object) {
    (void)context, (void)object;
}

static void prefetch_references(struct prefetch *prefetch, const struct loaded_class *class) {
    struct view *view = prefetch->view;
    if (class->loader_data != prefetch->last_loader)
        visit_loader_metadata(view, class->loader_data, ignore_target, NULL);
    prefetch->last_loader = class->loader_data;
    if (class->kind == CLASS_ARRAY)
        return;
    visit_class_metadata(view, class->address, ignore_target, NULL);
    struct range maps = class_oop_maps(view->layout, &view->memory, class->address);
    if (range_size(maps)) {
        memory_pointer(&view->memory, maps.begin);
        memory_pointer(&view->memory, maps.end - WORD);
    }
}

static bool prefetch_class(void *context, const struct loaded_class *class) {
    struct prefetch *prefetch = context;
    struct view *view = prefetch->view;
    struct error error;
    if (prefetch->reads & READS_SHAPES)
        prefetch_shape(view, class->address);
    if (prefetch->reads & READS_FIELDS)
        prefetch_dumped_class(view, class->address);
    if (prefetch->reads & READS_REFERENCES)
        prefetch_references(prefetch, class);
    if (prefetch->reads & READS_METHODS && class->kind != CLASS_ARRAY)
        class_metadata_bytes(view, class->address);
    return check_not_cancelled(prefetch->debuggee, &error);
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
    /* Where it shortens no pause, it pays only for marking, which meets each class many times. */
    if (!view->layout->has[NEED_OBJECTS] ||
        (!debuggee_runs(debuggee) && !(reads & READS_REFERENCES)))
        return excerpts;
    memory_note_reads(&view->memory, &excerpts);
    loaded_classes_visit(view, prefetch_class, &(struct prefetch){debuggee, view, reads, 0},
                         &error);
    memory_note_reads(&view->memory, NULL);
    excerpts_allocate(&excerpts);
    return excerpts;
}
