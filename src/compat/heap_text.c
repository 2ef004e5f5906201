#include "compat/heap_text.h"

#include "render/text/value_text.h"

#define INDENT "   "
#define NAME_WIDTH 24
#define RANGE_FORMAT "[" ADDRESS_FORMAT ", " ADDRESS_FORMAT "]"
#define SPACE_FORMAT ADDRESS_FORMAT "," ADDRESS_FORMAT "," ADDRESS_FORMAT
#define SPACE_BOUNDS(space) (space).range.begin, (space).top, (space).range.end
#define LARGEST_EXACT_DOUBLE ((uint64_t)1 << 53)

static double percentage(struct heap_usage usage) {
    return usage.capacity ? (double)usage.used * 100 / (double)usage.capacity : 0;
}

static void write_size(struct writer *out, int width, const char *name, uint64_t bytes) {
    write_format(out, INDENT "%-*s = %" PRIu64 " (", width, name, bytes);
    write_double(out,
                 (double)(bytes > LARGEST_EXACT_DOUBLE ? align_down(bytes, MIB) : bytes) / MIB);
    write_line(out, "MB)");
}

static void write_figures(struct writer *out, struct heap_usage usage) {
    const int width = sizeof "capacity" - 1;
    write_size(out, width, "capacity", usage.capacity);
    write_size(out, width, "used", usage.used);
    write_size(out, width, "free", usage.capacity - MIN(usage.used, usage.capacity));
    write_literal(out, INDENT);
    write_double(out, percentage(usage));
    write_literal(out, "% used\n");
}

static void write_usage(struct writer *out, const char *title, struct heap_usage usage) {
    write_line(out, "%s", title);
    write_figures(out, usage);
}

static void write_region_usage(struct writer *out, const char *title, struct heap_usage usage) {
    write_line(out, "%s", title);
    write_line(out, INDENT "regions  = %" PRIu64, usage.regions);
    write_figures(out, usage);
}

static void write_g1_usage(struct writer *out, const struct heap_summary *heap) {
    write_region_usage(out, "G1 Heap:", heap->whole);
    write_line(out, "G1 Young Generation:");
    write_region_usage(out, "Eden Space:", heap->g1_eden);
    write_region_usage(out, "Survivor Space:", heap->g1_survivor);
    write_region_usage(out, "G1 Old Generation:", heap->g1_old);
}

static void write_z_usage(struct writer *out, const struct heap_summary *heap) {
    write_line(
        out, " ZHeap          used %" PRIu64 "M, capacity %" PRIu64 "M, max capacity %" PRIu64 "M",
        heap->whole.used / MIB, heap->committed / MIB, heap->whole.capacity / MIB);
}

static struct heap_usage old_usage(const struct heap_summary *heap) {
    struct heap_usage usage = space_usage(heap->old);
    usage.used -= heap->old_free;
    return usage;
}

static void write_space(struct writer *out, const char *name, struct heap_space space) {
    write_format(out, "  %-4s [" SPACE_FORMAT ") space capacity = %" PRIu64 ", ", name,
                 SPACE_BOUNDS(space), range_size(space.range));
    write_double(out, percentage(space_usage(space)));
    write_literal(out, " used");
}

static void write_young_spaces(struct writer *out, const struct heap_summary *heap) {
    write_space(out, "eden", heap->eden);
    write_literal(out, "\n");
    write_space(out, "from", heap->from);
    write_literal(out, "\n");
    write_space(out, "to", heap->to);
}

static void write_serial_universe(struct writer *out, const struct heap_summary *heap) {
    write_literal(out, "SerialHeap:\nYoung Generation: \n");
    write_young_spaces(out, heap);
    write_literal(out, "\nOld Generation: \n");
    write_space(out, "old", heap->old);
    write_literal(out, "\n");
}

static void write_cms_universe(struct writer *out, const struct heap_summary *heap) {
    struct heap_usage old = old_usage(heap);
    write_literal(out, "Gen 0: ");
    write_young_spaces(out, heap);
    write_line(out, "Invocations: %" PRIu64, heap->young_collections);
    write_literal(out, "\nGen 1: concurrent mark-sweep generation\n");
    write_line(out,
               "free-list-space[ " ADDRESS_FORMAT " , " ADDRESS_FORMAT
               " ) space capacity = %" PRIu64 " used(%d%%)= %" PRIu64 " free= %" PRIu64,
               heap->old.range.begin, heap->old.range.end, old.capacity, (int)percentage(old),
               old.used, heap->old_free);
    write_line(out, "Invocations: %" PRIu64, heap->old_collections);
    write_literal(out, "\n");
}

static void write_parallel_universe(struct writer *out, const struct heap_summary *heap) {
    write_format(out, "ParallelScavengeHeap [ PSYoungGen [ eden =  [" SPACE_FORMAT "] ",
                 SPACE_BOUNDS(heap->eden));
    write_format(out, ", from =  [" SPACE_FORMAT "] ", SPACE_BOUNDS(heap->from));
    write_format(out, ", to =  [" SPACE_FORMAT "]  ] ", SPACE_BOUNDS(heap->to));
    write_line(out, "PSOldGen [  [" SPACE_FORMAT "]  ]  ] ", SPACE_BOUNDS(heap->old));
}

void render_universe_text(struct writer *out, const void *result) {
    const struct heap_summary *heap = result;
    struct range reserved = heap->reserved;
    write_line(out, "Heap Parameters:");
    switch (heap->kind) {
    case HEAP_SERIAL:
        write_serial_universe(out, heap);
        break;
    case HEAP_CMS:
        write_cms_universe(out, heap);
        break;
    case HEAP_PARALLEL:
        write_parallel_universe(out, heap);
        break;
    case HEAP_G1:
        write_line(out, "garbage-first heap " RANGE_FORMAT " region size %" PRIu64 "K",
                   reserved.begin, reserved.end, heap->region_size / KIB);
        write_g1_usage(out, heap);
        break;
    case HEAP_SHENANDOAH:
        write_line(out, "Shenandoah heap " RANGE_FORMAT " region size %" PRIu64 " K",
                   reserved.begin, reserved.end, heap->region_size / KIB);
        break;
    case HEAP_Z:
        write_z_usage(out, heap);
        break;
    case HEAP_EPSILON:
        write_line(out, "Epsilon heap");
        write_line(out, " reserved:  " RANGE_FORMAT, reserved.begin, reserved.end);
        write_line(out, " committed: " RANGE_FORMAT, heap->old.range.begin, heap->old.range.end);
        write_line(out, " used:      " RANGE_FORMAT, heap->old.range.begin, heap->old.top);
        break;
    }
}

static void write_region(struct writer *out, const struct g1_region *region) {
    static const char *const TYPES[] = {
        [G1_FREE] = "Free",
        [G1_EDEN] = "Eden",
        [G1_SURVIVOR] = "Survivor",
        [G1_STARTS_HUMONGOUS] = "StartsHumongous",
        [G1_CONTINUES_HUMONGOUS] = "ContinuesHumongous",
        [G1_ARCHIVE] = "Archive",
        [G1_OLD] = "Old",
    };
    write_line(out, "Region: " SPACE_FORMAT ":%s%s", SPACE_BOUNDS(region->space),
               TYPES[region->type], region->is_pinned ? " Pinned" : "");
}

void render_g1_regions_text(struct writer *out, const void *result) {
    const struct heap_summary *heap = result;
    write_line(out,
               heap->kind == HEAP_G1 ? "Region Details:" : "This command is valid only for G1GC.");
    for (size_t i = 0; i < heap->region_count; i++)
        write_region(out, &heap->regions[i]);
}

static bool is_used(struct heap_space space, uint64_t address) {
    return space.range.begin <= address && address < space.top;
}

void write_heap_section(struct writer *out, const struct heap_summary *heap, uint64_t address) {
    for (size_t i = 0; i < heap->region_count; i++)
        if (range_contains(heap->regions[i].space.range, address)) {
            write_literal(out, "In G1 heap ");
            write_region(out, &heap->regions[i]);
            return;
        }
    if (heap->kind != HEAP_SERIAL) {
        write_literal(out, "In unknown section of the Java heap");
    } else if (is_used(heap->eden, address) || is_used(heap->from, address) ||
               is_used(heap->to, address)) {
        write_literal(out, "In new generation of SerialGC heap:");
        write_young_spaces(out, heap);
    } else if (is_used(heap->old, address)) {
        write_literal(out, "In old generation of SerialGC heap:");
        write_space(out, "old", heap->old);
    } else {
        write_literal(out, "In unknown location");
    }
    write_literal(out, "\n");
}

static void write_collector(struct writer *out, enum heap_kind kind,
                            const struct heap_settings *settings) {
    static const struct {
        const char *name;
        bool counts_threads;
    } COLLECTORS[] = {
        [HEAP_SERIAL] = {"Mark Sweep Compact GC", false},
        [HEAP_CMS] = {"Concurrent Mark-Sweep GC", false},
        [HEAP_PARALLEL] = {"Parallel GC", true},
        [HEAP_G1] = {"Garbage-First (G1) GC", true},
        [HEAP_SHENANDOAH] = {"Shenandoah GC", true},
        [HEAP_Z] = {"ZGC", true},
        [HEAP_EPSILON] = {"Epsilon (no-op) GC", false},
    };
    if (settings->uses_parnew)
        write_line(out, "using parallel threads in the new generation.");
    if (settings->uses_tlabs)
        write_line(out, "using thread-local object allocation.");
    write_literal(out, COLLECTORS[kind].name);
    if (COLLECTORS[kind].counts_threads)
        write_format(out, " with %u thread(s)", settings->parallel_threads);
    write_literal(out, "\n");
}

static void write_generations_usage(struct writer *out, const struct heap_summary *heap) {
    struct heap_usage eden = space_usage(heap->eden), from = space_usage(heap->from);
    if (heap->kind == HEAP_PARALLEL)
        write_line(out, "PS Young Generation");
    else
        write_usage(out, "New Generation (Eden + 1 Survivor Space):",
                    (struct heap_usage){0, eden.capacity + from.capacity, eden.used + from.used});
    write_usage(out, "Eden Space:", eden);
    write_usage(out, "From Space:", from);
    write_usage(out, "To Space:", space_usage(heap->to));
    write_usage(out,
                heap->kind == HEAP_PARALLEL ? "PS Old Generation"
                : heap->kind == HEAP_CMS    ? "concurrent mark-sweep generation:"
                                            : "tenured generation:",
                old_usage(heap));
}

static void write_shenandoah_usage(struct writer *out, const struct heap_summary *heap) {
    const int width = sizeof "committed" - 1;
    write_line(out, "Shenandoah Heap:");
    write_line(out, INDENT "regions   = %" PRIu64, heap->whole.regions);
    write_size(out, width, "region size", heap->region_size);
    write_size(out, width, "capacity", heap->whole.capacity);
    write_size(out, width, "used", heap->whole.used);
    write_size(out, width, "committed", heap->committed);
}

void render_heap_report_text(struct writer *out, const void *result) {
    const struct heap_report *report = result;
    const struct heap_summary *heap = &report->summary;
    const struct heap_settings *settings = &report->settings;
    write_literal(out, "\n");
    write_collector(out, heap->kind, settings);
    write_literal(out, "\nHeap Configuration:\n");
    for (size_t i = 0; i < settings->count; i++) {
        const struct heap_setting *setting = &settings->items[i];
        if (setting->is_size)
            write_size(out, NAME_WIDTH, setting->name, setting->value);
        else
            write_line(out, INDENT "%-*s = %" PRIu64, NAME_WIDTH, setting->name, setting->value);
    }
    if (heap->kind == HEAP_G1) /* jhsdb 25 leaves it two columns short */
        write_size(out, NAME_WIDTH - 2, "G1HeapRegionSize", heap->region_size);
    write_literal(out, "\nHeap Usage:\n");
    if (heap->kind == HEAP_G1)
        write_g1_usage(out, heap);
    else if (heap->kind == HEAP_SHENANDOAH)
        write_shenandoah_usage(out, heap);
    else if (heap->kind == HEAP_Z)
        write_z_usage(out, heap);
    else if (heap->kind == HEAP_EPSILON)
        write_figures(out, old_usage(heap));
    else
        write_generations_usage(out, heap);
    write_literal(out, "\n");
}
