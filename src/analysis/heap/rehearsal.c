#include "analysis/heap/rehearsal.h"

#include <zlib.h>

#include "graph/jvm/roots.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/gc/heap_summary.h"
#include "session/request.h"

bool follows_references(const struct view *view, unsigned reads) {
    return reads & (READS_FIELDS | READS_REFERENCES | READS_EVERYTHING) ||
           view->layout->collector != COLLECTOR_STOPPING;
}

struct class_rehearsal {
    struct view *view;
    unsigned reads;
    const struct address_map *known; /* the versions of those whose pages the copy has */
    struct address_map *met;
    struct debuggee *debuggee;
    bool (*skips)(void *rehearsal, uint64_t klass);
    const struct address_map *earlier; /* optional: only these, unchanged, count as met */
    struct class_loop loop;
};

/*
 * Linking and redefining a class give it records that it did not have. A class that can be unloaded
 * has a `name`, since another may take its place; NULL stands for any other. Never NULL.
 */
static const void *version_of(struct view *view, uint64_t klass, const char *name) {
    const typeof(view->layout->field) *field = &view->layout->field;
    uint64_t version = class_is_array(view, klass)
                           ? 0
                           : view_pointer(view, klass, field->class_pool) ^
                                 view_pointer(view, klass, field->class_init_state) << 56;
    version ^= name ? crc32_z(0, (const Bytef *)name, strlen(name)) << 2 | 2 : 1;
    return (const void *)(uintptr_t)version;
}

/* Most of a real JVM's classes are permanent, and so cost the pause little. */
static bool is_permanent_and_known(void *context, uint64_t klass) {
    const struct class_rehearsal *rehearsal = context;
    return address_map_get(rehearsal->known, klass) == version_of(rehearsal->view, klass, NULL);
}

static bool is_permanent(void *rehearsal, uint64_t klass) {
    return class_is_permanent(((struct class_rehearsal *)rehearsal)->view, klass);
}

static bool note_version(void *context, uint64_t klass) {
    const struct class_rehearsal *rehearsal = context;
    address_map_put(rehearsal->met, klass, version_of(rehearsal->view, klass, NULL));
    return true;
}

/* One that seems known may be another of the same name, with its references elsewhere. */
static bool rehearse_class(void *context, const struct loaded_class *class) {
    struct class_rehearsal *rehearsal = context;
    struct view *view = rehearsal->view;
    struct error error;
    uint64_t klass = class->address;
    bool is_known = rehearsal->known && address_map_get(rehearsal->known, klass) ==
                                            version_of(view, klass, class->name);
    bool is_read = read_class_records(
        view, class, rehearsal->reads & (is_known ? READS_REFERENCES : ~0U), &rehearsal->loop);
    if (is_read && rehearsal->met &&
        (!rehearsal->earlier ||
         address_map_get(rehearsal->earlier, klass) == version_of(view, klass, NULL)))
        address_map_put(
            rehearsal->met, klass,
            version_of(view, klass, class_is_permanent(view, klass) ? NULL : class->name));
    return check_not_cancelled(rehearsal->debuggee, &error);
}

static void rehearse_loader(void *context, uint64_t loader_data) {
    const struct class_rehearsal *rehearsal = context;
    read_loader_records(rehearsal->view, loader_data, rehearsal->reads);
}

static void rehearse_classes(struct class_rehearsal rehearsal) {
    struct error ignored;
    if (follows_references(rehearsal.view, rehearsal.reads))
        rehearsal.reads |= READS_FIELDS | READS_REFERENCES;
    rehearsal.reads |=
        READS_SHAPES | (rehearsal.reads & READS_EVERYTHING ? READS_METHODS | READS_TYPES : 0);
    loaders_visit(
        rehearsal.view,
        (struct loader_visitor){rehearsal.skips, rehearse_class, rehearse_loader, &rehearsal},
        &ignored);
    class_loop_end(&rehearsal.loop);
}

/* A doubtful root may lead to something that is no class. */
static bool rehearse_root(void *graph, const struct graph_root *root) {
    struct graph_object object;
    heap_object_at(((struct jvm_graph *)graph)->walkers[0], root->object, &object);
    return true;
}

void rehearse_heap_job(struct jvm_graph *graph, unsigned reads,
                       const struct address_map *known_classes) {
    struct view *view = graph->walk.view;
    struct error ignored;
    memory_borrow(&view->memory, true);
    rehearse_classes((struct class_rehearsal){
        view, reads, known_classes, .debuggee = graph->walk.inspection->debuggee,
        .skips = known_classes ? is_permanent_and_known : NULL});
    heap_summary_read(view, &(struct heap_summary){0}, &ignored);
    heap_settings_read(view, &(struct heap_settings){0}, &ignored);
    if (follows_references(view, reads) || heap_map_has(&graph->walk.map, EXTENT_WITH_HOLES))
        visit_jvm_roots(&graph->walk, STRENGTH_DISCOVERED, false, rehearse_root, graph);
    memory_borrow(&view->memory, false);
}

void rehearse_unloadable_classes(struct jvm_graph *graph, unsigned reads) {
    rehearse_classes((struct class_rehearsal){graph->walk.view, reads,
                                              .debuggee = graph->walk.inspection->debuggee,
                                              .skips = is_permanent});
}

/*
 * The copy's pages are of different moments, so what it says of a class that has come or changed
 * meanwhile may be torn. A walk would notice what is then missing, but a snapshot would not.
 */
static struct address_map list_versions(struct jvm *jvm) {
    AUTO_VIEW struct view view;
    struct address_map versions = {0};
    struct error ignored;
    view_open(&view, jvm, NULL);
    struct class_rehearsal listing = {&view, .met = &versions};
    loaders_visit(&view, (struct loader_visitor){note_version, .context = &listing}, &ignored);
    return versions;
}

void rehearse_before_hold(struct debuggee *debuggee, struct view *view, unsigned reads,
                          struct memory_copy *copy, struct address_map *known_classes) {
    struct address_map earlier =
        reads & READS_EVERYTHING ? list_versions(&debuggee->jvm) : (struct address_map){0};
    memory_copy_attach(copy);
    memory_borrow(&view->memory, true);
    rehearse_classes((struct class_rehearsal){view, reads, .met = known_classes,
                                              .debuggee = debuggee,
                                              .earlier = earlier.count ? &earlier : NULL});
    address_map_clear(&earlier);
    /* Every walk asks that, to tell whether a class has been unloaded. */
    loader_data_offset(view, boot_class_named(view, "java/lang/ClassLoader"));
    memory_borrow(&view->memory, false);
}
