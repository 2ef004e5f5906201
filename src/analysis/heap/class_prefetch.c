#include "analysis/heap/class_prefetch.h"

#include "analysis/heap/loader_stats.h"
#include "analysis/heap_dump/heap_dump.h"
#include "graph/jvm/edges.h"
#include "hotspot/classes/class_details.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"
#include "session/request.h"

#define MOST_DECODED_BYTES (4 * MIB)

struct prefetch {
    struct debuggee *debuggee;
    struct view *view;
    unsigned reads;
    struct class_loop loop;
};

static void prefetch_shape(struct view *view, uint64_t klass) {
    struct class_shape shape;
    class_shape_read(view, klass, &shape);
    view_pointer(view, klass, view->layout->field.class_loader_data);
    class_of_mirror(view, class_mirror(view, klass));
    class_is_permanent(view, klass);
}

static void ignore_target(void *context, uint64_t object) {
    (void)context, (void)object;
}

void read_loader_records(struct view *view, uint64_t loader_data, unsigned reads) {
    if (reads & READS_REFERENCES)
        visit_loader_metadata(view, loader_data, ignore_target, NULL);
}

static void prefetch_references(struct view *view, const struct loaded_class *class) {
    if (class->kind == CLASS_ARRAY)
        return;
    visit_class_metadata(view, class->address, ignore_target, NULL);
    struct range maps = class_oop_maps(view->layout, &view->memory, class->address);
    if (range_size(maps)) {
        memory_pointer(&view->memory, maps.begin);
        memory_pointer(&view->memory, maps.end - WORD);
    }
}

void class_loop_end(struct class_loop *loop) {
    metadata_reader_deinit(&loop->reader);
    view_close(&loop->files);
}

static bool prefetch_class_file(struct class_loop *loop, struct jvm *jvm, uint64_t klass) {
    if (!loop->files.jvm) {
        view_open(&loop->files, jvm, NULL);
        memory_borrow(&loop->files.memory, true);
        loop->reader = (struct metadata_reader){&loop->files, .error = &loop->ignored};
    }
    bool is_read = class_details_read_file(&loop->reader, klass, &(struct class_details){0});
    if (!is_read || loop->files.arena->size > MOST_DECODED_BYTES)
        class_loop_end(loop);
    return is_read;
}

bool read_class_records(struct view *view, const struct loaded_class *class, unsigned reads,
                        struct class_loop *loop) {
    if (reads & READS_SHAPES)
        prefetch_shape(view, class->address);
    if (reads & READS_TYPES)
        class_has_type(view, class->address, "");
    if (reads & READS_LOCKS && class_ancestor_named(view, class->address, OWNABLE_SYNCHRONIZER))
        class_field_inherited(view, class->address, SYNCHRONIZER_OWNER);
    if (reads & READS_FIELDS)
        prefetch_dumped_class(view, class->address);
    if (reads & READS_REFERENCES)
        prefetch_references(view, class);
    if (reads & READS_METHODS && class->kind != CLASS_ARRAY)
        class_metadata_bytes(view, class->address);
    return !(reads & READS_EVERYTHING) || class->kind == CLASS_ARRAY ||
           prefetch_class_file(loop, view->jvm, class->address);
}

static bool prefetch_class(void *context, const struct loaded_class *class) {
    struct prefetch *prefetch = context;
    struct error error;
    read_class_records(prefetch->view, class, prefetch->reads, &prefetch->loop);
    return check_not_cancelled(prefetch->debuggee, &error);
}

static void prefetch_loader(void *context, uint64_t loader_data) {
    const struct prefetch *prefetch = context;
    read_loader_records(prefetch->view, loader_data, prefetch->reads);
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
    struct prefetch prefetch = {debuggee, view, .reads = reads};
    loaders_visit(view, (struct loader_visitor){NULL, prefetch_class, prefetch_loader, &prefetch},
                  &error);
    class_loop_end(&prefetch.loop);
    memory_note_reads(&view->memory, NULL);
    excerpts_allocate(&excerpts);
    return excerpts;
}
