#include "analysis/heap/heap_copy.h"

#include <zlib.h>

#include "base/input/scratch_file.h"
#include "base/log.h"
#include "base/quantity.h"
#include "graph/jvm/edges.h"
#include "graph/jvm/roots.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/gc/heap_summary.h"
#include "hotspot/gc/zgc_pointers.h"
#include "session/request.h"
#include "target/cgroup.h"

/* About what `make bench-pauses` measures on two cores, with small objects. */
#define COPYING_US_PER_MIB 120
#define STEPPING_US_PER_MIB 320
#define FOLLOWING_US_PER_MIB 3500
#define US_PER_PAGE 2
/* For what is allocated until the hold. */
#define GROWTH_BYTES (8 * MIB)

static bool follows_references(const struct view *view, unsigned reads) {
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

static void ignore_object(void *context, uint64_t object) {
    (void)context, (void)object;
}

/* A loader has references even if it has no class, or no new one. */
static void rehearse_loader(void *context, uint64_t loader_data) {
    const struct class_rehearsal *rehearsal = context;
    if (rehearsal->reads & READS_REFERENCES && loader_data != rehearsal->loop.last_loader)
        visit_loader_metadata(rehearsal->view, loader_data, ignore_object, NULL);
}

static void rehearse_classes(struct class_rehearsal rehearsal) {
    struct error ignored;
    if (follows_references(rehearsal.view, rehearsal.reads))
        rehearsal.reads |= READS_FIELDS | READS_REFERENCES;
    rehearsal.reads |= READS_SHAPES | (rehearsal.reads & READS_EVERYTHING ? READS_METHODS : 0);
    memory_borrow(&rehearsal.view->memory, true);
    loaders_visit(
        rehearsal.view,
        (struct loader_visitor){rehearsal.skips, rehearse_class, rehearse_loader, &rehearsal},
        &ignored);
    class_loop_end(&rehearsal.loop);
    memory_borrow(&rehearsal.view->memory, false);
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
    rehearse_classes((struct class_rehearsal){
        view, reads, known_classes, .debuggee = graph->walk.inspection->debuggee,
        .skips = known_classes ? is_permanent_and_known : NULL});
    heap_summary_read(view, &(struct heap_summary){0}, &ignored);
    heap_settings_read(view, &(struct heap_settings){0}, &ignored);
    if (follows_references(view, reads) || heap_map_has(&graph->walk.map, EXTENT_WITH_HOLES))
        visit_jvm_roots(&graph->walk, STRENGTH_DISCOVERED, false, rehearse_root, graph);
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

struct listing {
    range_list *ranges;
    bool has_failed;
};

static void add_range(void *context, struct range range) {
    struct listing *listing = context;
    listing->has_failed |= range.begin < range.end && !ARRAY_APPEND(listing->ranges, &range, 1);
}

static void list_extents(struct listing *listing, const struct heap_map *map) {
    const struct mark_bitmap *marks = &map->marks;
    const struct offset_table *offsets = &map->offsets;
    for (size_t i = 0; i < map->extents.count; i++) {
        const struct extent *extent = &map->extents.items[i];
        struct range range = extent->range;
        if (extent->kind != EXTENT_UNUSED_TLAB)
            add_range(listing, range);
        if (extent->kind == EXTENT_MARKED)
            add_range(
                listing,
                (struct range){marks->bits + ((range.begin - marks->begin) >> marks->shift) / 8,
                               marks->bits +
                                   align_up((range.end - marks->begin) >> marks->shift, 64) / 8});
        if (extent->has_offsets)
            add_range(listing,
                      (struct range){offsets->base + range.begin / offsets->card_size,
                                     offsets->base + (range.end - 1) / offsets->card_size + 1});
    }
}

/* The heap may have objects of classes in it that were never loaded. None is ever unloaded. */
static const char *class_archive(struct view *view) {
    const struct mapping *mapping = target_mapping_at(
        view->memory.target, view_pointer(view, 0, view->layout->field.object_class));
    return mapping ? mapping->path : NULL;
}

static void list_runtime(struct listing *listing, struct view *view) {
    const struct jvm *jvm = view->jvm;
    const char *archive = class_archive(view);
    const struct target *target = view->memory.target;
    for (size_t i = 0; i < target->mappings.count; i++) {
        const struct mapping *mapping = &target->mappings.items[i];
        bool is_wanted = range_contains(jvm->libjvm->range, mapping->range.begin);
        for (size_t j = 0; j < jvm->code_heap_count; j++)
            is_wanted |= range_contains(jvm->code_heaps[j].reserved, mapping->range.begin);
        if ((is_wanted && mapping->writable) || maps_file(mapping, archive))
            add_range(listing, mapping->range);
    }
}

static void list_ranges(struct listing *listing, struct view *view, const struct heap_map *map,
                        unsigned reads) {
    list_extents(listing, map);
    if (uses_zgc(view))
        zgc_visit_forwarding(view, add_range, listing);
    if (reads & READS_EVERYTHING)
        list_runtime(listing, view);
}

bool list_heap_ranges(struct jvm_graph *graph, unsigned reads, range_list *ranges) {
    struct listing listing = {ranges, false};
    const struct capture *capture = graph->walk.inspection->capture;
    list_ranges(&listing, graph->walk.view, &graph->walk.map, reads);
    for (size_t i = 0; reads & READS_EVERYTHING && i < capture->threads.count; i++)
        if (capture->threads.items[i].java)
            add_range(&listing, capture->threads.items[i].used_stack);
    ranges_join(ranges);
    return !listing.has_failed;
}

/* The map of a JVM that runs may be torn. */
static uint64_t expected_bytes(struct view *view, unsigned reads) {
    struct error ignored;
    struct heap_map map;
    struct heap_summary summary = {0};
    range_list ranges = {0};
    if (heap_map_read(view, &map, &ignored))
        list_ranges(&(struct listing){&ranges, false}, view, &map, reads);
    heap_map_clear(&map);
    heap_summary_read(view, &summary, &ignored);
    uint64_t size = ranges_join(&ranges);
    free(ranges.items);
    return size
               ?: summary.whole.used + space_usage(summary.eden).used +
                      space_usage(summary.old).used;
}

bool check_room_for_heap_file(struct debuggee *debuggee, int fd, const char *path,
                              struct error *error) {
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    if (!debuggee->target->can.run || !view.layout->has[NEED_OBJECTS] || !is_in_memory(fd))
        return true;
    /* A dump of small objects is that much larger than they are. */
    uint64_t size = expected_bytes(&view, 0) * 3 / 2, spare = spare_memory();
    return size <= spare || error_set(error, ERROR_SYSTEM,
                                      "%s is in memory, where it may take %s, and only %s can be "
                                      "spared: write it to a disk",
                                      path, spell_size(size).text, spell_size(spare).text);
}

/* If memory runs out after all, the kernel is to choose us and not the JVM. */
static void volunteer_for_oom_killer(void) {
    AUTO_FCLOSE FILE *score = fopen("/proc/self/oom_score_adj", "we");
    if (score)
        (void)fputs("1000", score);
}

static void choose_place(struct heap_copy *copy, uint64_t bytes, uint64_t in_place_us) {
    uint64_t expected = bytes + bytes / 64 + GROWTH_BYTES, spare = spare_memory();
    uint64_t pages_us = copy->memory.pages.count * US_PER_PAGE;
    uint64_t copying_us = bytes / MIB * COPYING_US_PER_MIB + pages_us;
    /* The walk needs memory of its own, for marks and buffers. */
    uint64_t most = spare - spare / 8;
    copy->expected_us = in_place_us;
    copy->lacks_room = copy->memory.has_failed || expected > most;
    if (copy->memory.has_failed || copying_us > in_place_us)
        return;
    if (!copy->lacks_room && memory_copy_reserve(&copy->memory, expected, most)) {
        copy->place = COPY_IN_MEMORY;
        copy->expected_us = copying_us;
        return;
    }
    copy->lacks_room = true;
    uint64_t spilling_us = memory_copy_reserve_file(&copy->memory, expected);
    if (spilling_us && copying_us + spilling_us < in_place_us) {
        copy->place = COPY_IN_FILE;
        copy->expected_us = copying_us + spilling_us;
    }
}

void heap_copy_prepare(struct heap_copy *copy, struct debuggee *debuggee, unsigned reads) {
    AUTO_VIEW struct view view;
    view_open(&view, &debuggee->jvm, NULL);
    *copy = (struct heap_copy){.debuggee = debuggee, .reads = reads};
    if (!view.layout->has[NEED_OBJECTS] ||
        (reads & READS_LITTLE && !follows_references(&view, reads)))
        return;
    volunteer_for_oom_killer();
    memory_copy_init(&copy->memory, debuggee->target, spare_memory() / 2);
    copy->memory.lasting_file = strdup(class_archive(&view) ?: "");
    struct address_map earlier =
        reads & READS_EVERYTHING ? list_versions(&debuggee->jvm) : (struct address_map){0};
    memory_copy_attach(&copy->memory);
    rehearse_classes((struct class_rehearsal){&view, reads, .met = &copy->known_classes,
                                              .debuggee = debuggee,
                                              .earlier = earlier.count ? &earlier : NULL});
    address_map_clear(&earlier);
    /* Every walk asks that, to tell whether a class has been unloaded. */
    loader_data_offset(&view, boot_class_named(&view, "java/lang/ClassLoader"));
    uint64_t bytes = expected_bytes(&view, reads);
    memory_copy_detach(&copy->memory);
    uint64_t walking_us =
        follows_references(&view, reads)
            ? bytes / MIB * FOLLOWING_US_PER_MIB + copy->memory.pages.count * US_PER_PAGE
            : bytes / MIB * STEPPING_US_PER_MIB;
    /* A small heap is copied too if it is to be written, since that may block. */
    choose_place(copy, bytes, reads & READS_EVERYTHING ? 10 * walking_us : walking_us);
    log_debug("copy: of about %llu bytes and %zu pages, %s", (unsigned long long)bytes,
              copy->memory.pages.count,
              (const char *[]){"not made", "in memory", "in a file"}[copy->place]);
    if (!copy->place) {
        memory_copy_clear(&copy->memory);
        address_map_clear(&copy->known_classes);
    }
}

static void want_cached_pages(struct memory_copy *copy, const struct page_pool *pool) {
    for (size_t i = 0; i < pool->count; i++)
        memory_copy_want_page(copy, pool->pages.items[i].address);
}

bool heap_copy_take(struct heap_copy *copy, struct jvm_graph *graph) {
    struct memory *cache = &graph->walk.view->memory;
    range_list ranges = {0};
    bool is_taken = list_heap_ranges(graph, copy->reads, &ranges);
    want_cached_pages(&copy->memory, &cache->pinned);
    want_cached_pages(&copy->memory, &cache->passing);
    memory_copy_attach(&copy->memory);
    is_taken =
        is_taken && memory_copy_take(&copy->memory, ranges, copy->debuggee->stop.options.cancel);
    free(ranges.items);
    log_debug("copy: %s", is_taken ? "taken" : "not taken");
    if (is_taken)
        rehearse_heap_job(graph, copy->reads, &copy->known_classes);
    if (is_taken && !copy->memory.has_failed)
        return true;
    memory_copy_detach(&copy->memory);
    return false;
}

void heap_copy_clear(struct heap_copy *copy) {
    memory_copy_clear(&copy->memory);
    address_map_clear(&copy->known_classes);
    *copy = (struct heap_copy){0};
}
