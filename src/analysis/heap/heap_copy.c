#include "analysis/heap/heap_copy.h"

#include "analysis/heap/rehearsal.h"
#include "base/input/scratch_file.h"
#include "base/log.h"
#include "base/quantity.h"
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
    rehearse_before_hold(debuggee, &view, reads, &copy->memory, &copy->known_classes);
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
