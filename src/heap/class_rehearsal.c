#include "heap/class_rehearsal.h"

#include "heap/class_holdings.h"
#include "heap/class_inventory.h"
#include "heap/loader_stats.h"
#include "hotspot/loaded_classes.h"
#include "hotspot/objects.h"
#include "stack/request.h"
#include "vm/class_size_layout.h"

struct rehearsal {
    struct debuggee *debuggee;
    unsigned reads;
    uint64_t last_loader;
};

static void rehearse_shape(struct jvm *jvm, uint64_t klass) {
    struct class_shape shape;
    class_shape_read(jvm, klass, &shape);
    class_has_type(jvm, klass, "");
    jvm_pointer(jvm, klass, jvm->layout.field.class_loader_data);
    class_of_mirror(jvm, class_mirror(jvm, klass));
    class_is_permanent(jvm, klass);
}

static bool ignore_holding(void *context, uint64_t object) {
    (void)context, (void)object;
    return true;
}

static void rehearse_references(struct rehearsal *rehearsal, const struct loaded_class *class) {
    struct jvm *jvm = &rehearsal->debuggee->jvm;
    if (class->loader_data != rehearsal->last_loader)
        visit_loader_holdings(jvm, class->loader_data, ignore_holding, NULL);
    rehearsal->last_loader = class->loader_data;
    if (class->kind == CLASS_ARRAY)
        return;
    visit_class_holdings(jvm, class->address, ignore_holding, NULL);
    struct range maps = class_oop_maps(&jvm->layout, &jvm->memory, class->address);
    if (range_size(maps)) {
        memory_pointer(&jvm->memory, maps.begin);
        memory_pointer(&jvm->memory, maps.end - WORD);
    }
}

static bool rehearse_class(void *context, const struct loaded_class *class) {
    struct rehearsal *rehearsal = context;
    struct jvm *jvm = &rehearsal->debuggee->jvm;
    struct error error;
    if (rehearsal->reads & READS_SHAPES)
        rehearse_shape(jvm, class->address);
    if (rehearsal->reads & READS_FIELDS)
        class_inventory_rehearse(jvm, class->address);
    if (rehearsal->reads & READS_REFERENCES)
        rehearse_references(rehearsal, class);
    if (rehearsal->reads & READS_METHODS && class->kind != CLASS_ARRAY)
        class_metadata_bytes(jvm, class->address);
    return check_not_cancelled(rehearsal->debuggee, &error);
}

struct excerpts rehearse_classes(struct debuggee *debuggee, unsigned reads) {
    struct jvm *jvm = &debuggee->jvm;
    struct excerpts excerpts = {0};
    struct error error;
    /* Under these collectors, even a count of objects follows references. */
    if (reads & READS_SHAPES && jvm->layout.collector != COLLECTOR_STOPPING)
        reads |= READS_REFERENCES;
    /* Where it shortens no pause, it pays only for a trace, which meets each class many times. */
    if (!jvm->layout.has[NEED_OBJECTS] || (!debuggee_runs(debuggee) && !(reads & READS_REFERENCES)))
        return excerpts;
    sites_refresh(&debuggee->walker.sites);
    memory_rehearse(&jvm->memory, &excerpts);
    loaded_classes_visit(jvm, rehearse_class, &(struct rehearsal){debuggee, reads, 0}, &error);
    memory_rehearse(&jvm->memory, NULL);
    sites_refresh(&debuggee->walker.sites);
    excerpts_allocate(&excerpts);
    return excerpts;
}
