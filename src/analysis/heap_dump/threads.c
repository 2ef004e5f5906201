/* Stack traces and roots. Threads are numbered from 1, the unmounted virtual ones last. */
#include "analysis/heap_dump/dumper.h"
#include "graph/jvm/roots.h"
#include "hotspot/objects/objects.h"

struct pass {
    struct dumper *dumper;
    uint32_t thread;     /* the number of the one in hand */
    size_t frame, depth; /* how many frames of its trace lie before that one */
    struct address_map seen_sites;
    ARRAY_OF(struct hprof_frame) frames;
    ARRAY_OF(uint64_t) trace;
};

/* NULL for a frame that a trace leaves out. */
static const struct dumped_class *class_of_site(const struct pass *pass, const struct site *site) {
    return site->method ? dumped_class_at(pass->dumper, site->method->class_address) : NULL;
}

/* To the graph their frames are edges, but HPROF has no record for a stack chunk's. */
static void visit_unmounted_threads(struct pass *pass, root_visitor *visit) {
    const object_hits *threads = &pass->dumper->virtual_threads;
    struct jvm_graph *graph = pass->dumper->graph;
    struct inspection *inspection = graph->walk.inspection;
    struct view *view = inspection->view;
    struct error error;
    for (size_t i = 0; i < threads->count && inspection_goes_on(inspection, &error); i++) {
        uint64_t object = threads->items[i].address;
        struct arena arena = {0};
        if (thread_has_ended(view, object) || object_at(view, object, "carrierThread"))
            continue;
        struct frozen_stack frozen = frozen_stack_read(view, object, &arena);
        pass->thread = (uint32_t)(inspection->thread_count + i + 1);
        if ((frozen.newest || frozen.is_damaged) &&
            !visit_frozen_roots(&graph->walk, &frozen, object, visit, pass))
            graph->base.coverage.missing_roots = "the stacks of some virtual threads";
        arena_clear(&arena);
    }
}

/* It calls `visit` once for each thread, with a root that has its frames. That must return false.
 */
static void visit_stacks(struct pass *pass, root_visitor *visit) {
    struct inspection *inspection = pass->dumper->graph->walk.inspection;
    for (size_t i = 0; i < inspection->thread_count; i++) {
        pass->thread = (uint32_t)i + 1;
        if (inspection->threads[i].java)
            visit(pass, &(struct graph_root){
                            .thread = inspection_walk(inspection, &inspection->threads[i])});
    }
    visit_unmounted_threads(pass, visit);
}

static bool add_frames(void *context, const struct graph_root *root) {
    struct pass *pass = context;
    struct hprof_writer *writer = &pass->dumper->writer;
    for (size_t i = 0; i < root->thread->frame_count; i++) {
        const struct site *site = root->thread->frames[i].site;
        const struct dumped_class *class = class_of_site(pass, site);
        if (!class || address_map_get(&pass->seen_sites, (uintptr_t)site))
            continue;
        struct hprof_frame frame = {
            (uintptr_t)site,
            hprof_text(writer, site->method->method_name),
            hprof_text(writer, site->method->signature),
            hprof_text(writer, site->method->source_file ?: "Unknown Source"),
            class->record.serial,
            site->line,
            site->method->is_native};
        pass->dumper->out_of_memory |= !address_map_put(&pass->seen_sites, frame.id, site) ||
                                       !ARRAY_APPEND(&pass->frames, &frame, 1);
    }
    return false;
}

static bool write_trace(void *context, const struct graph_root *root) {
    struct pass *pass = context;
    pass->trace.count = 0;
    for (size_t i = 0; i < root->thread->frame_count; i++) {
        const struct site *site = root->thread->frames[i].site;
        uint64_t id = (uintptr_t)site;
        if (class_of_site(pass, site))
            pass->dumper->out_of_memory |= !ARRAY_APPEND(&pass->trace, &id, 1);
    }
    hprof_write_trace(&pass->dumper->writer, pass->thread, pass->trace.items,
                      (uint32_t)pass->trace.count);
    return false;
}

void dump_traces(struct dumper *dumper) {
    struct pass pass = {.dumper = dumper};
    visit_stacks(&pass, add_frames); /* which writes the last of the texts */
    for (size_t i = 0; i < dumper->classes.count; i++)
        hprof_write_load_class(&dumper->writer, &dumper->classes.items[i]->record);
    for (size_t i = 0; i < pass.frames.count; i++)
        hprof_write_frame(&dumper->writer, &pass.frames.items[i]);
    hprof_write_trace(&dumper->writer, 0, NULL, 0);
    visit_stacks(&pass, write_trace);
    address_map_clear(&pass.seen_sites);
    free(pass.frames.items);
    free(pass.trace.items);
}

/* A thread's roots mostly come in the order of its frames. */
static uint32_t depth_of(struct pass *pass, const struct graph_root *root) {
    if (root->kind == ROOT_THREAD || root->frame < pass->frame)
        pass->frame = pass->depth = 0;
    if (!root->thread || root->frame == SIZE_MAX)
        return HPROF_NO_FRAME;
    for (; pass->frame < root->frame; pass->frame++)
        pass->depth += class_of_site(pass, root->thread->frames[pass->frame].site) != NULL;
    return (uint32_t)pass->depth;
}

static bool write_root(void *context, const struct graph_root *root) {
    static const enum hprof_tag TAGS[] = {[ROOT_THREAD] = HPROF_ROOT_THREAD,
                                          [ROOT_JAVA_FRAME] = HPROF_ROOT_JAVA_FRAME,
                                          [ROOT_JNI_LOCAL] = HPROF_ROOT_JNI_LOCAL,
                                          [ROOT_JNI_GLOBAL] = HPROF_ROOT_JNI_GLOBAL,
                                          [ROOT_VM] = HPROF_ROOT_UNKNOWN};
    struct pass *pass = context;
    if (root->thread && root->thread->java)
        pass->thread = (uint32_t)(root->thread - pass->dumper->graph->walk.inspection->threads) + 1;
    hprof_write_root(&pass->dumper->writer, TAGS[root->kind], root->object, pass->thread,
                     depth_of(pass, root));
    return true;
}

void dump_roots(struct dumper *dumper) {
    struct pass pass = {.dumper = dumper};
    struct heap_coverage *coverage = &dumper->graph->base.coverage;
    for (size_t i = 0; i < dumper->classes.count; i++)
        if (dumper->classes.items[i]->is_root)
            hprof_write_root(&dumper->writer, HPROF_ROOT_STICKY_CLASS,
                             dumper->classes.items[i]->record.id, 0, 0);
    const char *missing =
        visit_jvm_roots(&dumper->graph->walk, STRENGTH_STRONG, false, write_root, &pass);
    coverage->missing_roots = coverage->missing_roots ?: missing;
    visit_unmounted_threads(&pass, write_root);
}
