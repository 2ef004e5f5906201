/* The roots of a dump, with its threads and their frames. */
#include "graph/hprof/parts.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/layout/known_names.h"

#define LONGEST_NAME 1024

struct root_reader {
    struct hprof_graph *graph;
    struct address_map threads; /* by serial number */
    struct address_map stacks;  /* the first thread of each trace */
    struct address_map sites;   /* by a hash, as HotSpot gives every frame a record of its own */
    bool has_failed;
};

struct known_site {
    struct site site;
    struct hprof_frame_record record;
};

static const struct site *site_of(struct root_reader *reader, uint64_t id) {
    static const struct site UNKNOWN = {.kind = FRAME_UNKNOWN};
    struct hprof_graph *graph = reader->graph;
    struct hprof_frame_record frame;
    if (!hprof_read_frame(&graph->reader, id, &frame))
        return &UNKNOWN;
    uint64_t hash = (frame.method * 1000003 + frame.class_serial) * 1000003 + (uint32_t)frame.line;
    struct known_site *known = address_map_get(&reader->sites, hash);
    if (known && memcmp(&known->record, &frame, sizeof frame) == 0)
        return &known->site;
    const struct dump_class *class = address_map_get(&graph->classes_by_serial, frame.class_serial);
    const char *method = text_of_id(graph, frame.method);
    if (!class || !method || !(known = arena_alloc(&graph->arena, sizeof *known)))
        return &UNKNOWN;
    *known = (struct known_site){
        {FRAME_JAVA,
         arena_printf(&graph->arena, "%s.%.*s", dotted_name(graph, class), LONGEST_NAME, method),
         text_of_id(graph, frame.source_file), MAX(frame.line, 0), .bci = -1},
        frame};
    reader->has_failed |= !address_map_put(&reader->sites, hash, known);
    return &known->site;
}

static bool read_stack(struct root_reader *reader, const struct hprof_entry *root,
                       struct thread_stack *thread) {
    uint32_t trace = hprof_u4(root->values + 4);
    struct hprof_graph *graph = reader->graph;
    const struct thread_stack *same = address_map_get(&reader->stacks, trace);
    struct cursor ids = hprof_read_trace(&graph->reader, trace, hprof_u4(root->values));
    thread->frame_count = ids.left / graph->reader.id_size;
    if (same || !thread->frame_count) {
        thread->frames = same ? same->frames : NULL;
        return true;
    }
    struct frame *frames = arena_array(&graph->arena, thread->frame_count, sizeof *frames);
    for (size_t i = 0; frames && i < thread->frame_count; i++)
        frames[i].site = site_of(reader, hprof_number(&ids, graph->reader.id_size));
    return (thread->frames = frames) && address_map_put(&reader->stacks, trace, thread);
}

static bool add_thread(struct root_reader *reader, const struct hprof_entry *root) {
    struct hprof_graph *graph = reader->graph;
    struct thread_stack *thread = arena_alloc(&graph->arena, sizeof *thread);
    struct graph_object object;
    if (!thread)
        return false;
    if (read_dump_object(&graph->base, address_of_id(graph, root->id), &object)) {
        struct graph_field name =
            find_dump_field(dump_class_of(&object), "java/lang/Thread", "name");
        thread->name = text_at(graph, dump_field_value(graph, object.bytes, name), LONGEST_NAME,
                               &(bool){false});
    }
    return read_stack(reader, root, thread) &&
           address_map_put(&reader->threads, hprof_u4(root->values), thread);
}

static void add_root(struct root_reader *reader, struct graph_root root) {
    reader->has_failed |= root.object && !ARRAY_APPEND(&reader->graph->roots, &root, 1);
}

static void add_recorded_root(struct root_reader *reader, const struct hprof_entry *entry) {
    struct graph_root root = {address_of_id(reader->graph, entry->id), ROOT_VM, .frame = SIZE_MAX};
    switch (entry->tag) {
    case HPROF_ROOT_THREAD:
        root.kind = ROOT_THREAD;
        break;
    case HPROF_ROOT_JAVA_FRAME:
        root.kind = ROOT_JAVA_FRAME;
        if (hprof_u4(entry->values + 4) != HPROF_NO_FRAME)
            root.frame = hprof_u4(entry->values + 4);
        break;
    case HPROF_ROOT_JNI_LOCAL:
    case HPROF_ROOT_NATIVE_STACK:
        root.kind = ROOT_JNI_LOCAL;
        break;
    case HPROF_ROOT_JNI_GLOBAL:
        root.kind = ROOT_JNI_GLOBAL;
        break;
    case HPROF_ROOT_STICKY_CLASS:
        root.kind = ROOT_CLASS;
        break;
    case HPROF_ROOT_MONITOR:
        root.holder = "a monitor in use";
        break;
    default:
        break;
    }
    if (root.kind <= ROOT_JNI_LOCAL)
        root.thread = address_map_get(&reader->threads, hprof_u4(entry->values));
    add_root(reader, root);
}

/*
 * The file lacks some of what keeps a hidden class, so those of the boot loader are roots too. In a
 * damaged file a loader may be lost, or whatever holds it.
 */
static void add_class_root(struct root_reader *reader, const struct dump_class *class) {
    struct hprof_graph *graph = reader->graph;
    struct graph_object loader;
    bool has_loader =
        read_dump_object(&graph->base, address_of_id(graph, class->record.loader), &loader);
    if (!has_loader ||
        (is_builtin_loader(loader.class->name) && !strstr(class->base.name, PART_HIDDEN_CLASS)))
        add_root(reader, (struct graph_root){
                             class->address, ROOT_CLASS, "the list of classes", .frame = SIZE_MAX,
                             .is_held_by_loader = has_loader && !graph->is_damaged});
}

/*
 * What the lost part of a file held would pass for garbage, so the objects to which nothing refers
 * become roots there.
 */
struct orphan_search {
    struct root_reader *reader;
    uint8_t *is_held; /* a bit for each rank */
};

static void note_held(void *context, const struct edge *edges, size_t count) {
    const struct orphan_search *search = context;
    for (size_t i = 0; i < count; i++) {
        uint32_t rank = rank_of_address(&search->reader->graph->index, edges[i].target);
        if (rank != NO_RANK)
            __atomic_fetch_or(&search->is_held[rank / 8], (uint8_t)(1 << rank % 8),
                              __ATOMIC_RELAXED);
    }
}

static bool note_targets(void *context, unsigned worker, const struct graph_object *objects,
                         size_t count, struct error *error) {
    const struct orphan_search *search = context;
    (void)worker, (void)error;
    for (size_t i = 0; i < count; i++)
        visit_dump_edges(&search->reader->graph->base, &objects[i], note_held, context);
    return true;
}

static bool add_orphans(struct root_reader *reader, struct error *error) {
    struct hprof_graph *graph = reader->graph;
    AUTO_FREE uint8_t *is_held = calloc(graph->index.count / 8 + 1, 1);
    struct orphan_search search = {reader, is_held};
    if (!is_held)
        return error_no_memory(error);
    for (size_t i = 0; i < graph->roots.count; i++)
        note_held(&search, &(struct edge){.target = graph->roots.items[i].object}, 1);
    if (!visit_dump_objects(&graph->base, (struct range){0}, note_targets, &search, error))
        return false;
    for (uint32_t rank = 0; rank < graph->index.count; rank++)
        if (!(is_held[rank / 8] >> rank % 8 & 1))
            add_root(reader, (struct graph_root){address_of_rank(&graph->index, rank), ROOT_VM,
                                                 "the lost part of the file", .frame = SIZE_MAX,
                                                 .is_guess = true});
    return true;
}

bool read_roots(struct hprof_graph *graph, struct error *error) {
    struct root_reader reader = {.graph = graph};
    const uint64_t *offsets = graph->classes_and_roots.items;
    for (size_t i = 0; i < graph->classes_and_roots.count; i++) {
        struct hprof_entry entry = entry_at(graph, graph->reader.bytes + offsets[i]);
        if (entry.tag == HPROF_ROOT_THREAD && !add_thread(&reader, &entry))
            reader.has_failed = true;
    }
    for (size_t i = 0; i < graph->classes_and_roots.count; i++) {
        struct hprof_entry entry = entry_at(graph, graph->reader.bytes + offsets[i]);
        if (entry.tag != HPROF_CLASS)
            add_recorded_root(&reader, &entry);
    }
    for (size_t i = 0; i < graph->classes.count; i++)
        add_class_root(&reader, graph->classes.items[i]);
    address_map_clear(&reader.threads);
    address_map_clear(&reader.stacks);
    address_map_clear(&reader.sites);
    return (!graph->is_damaged || add_orphans(&reader, error)) &&
           (!reader.has_failed || error_no_memory(error));
}
