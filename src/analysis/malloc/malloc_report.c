#include "analysis/malloc/map.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/writer.h"

void add_gap(struct malloc_reading *reading, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    const char *gap = arena_vprintf(reading->arena, format, arguments);
    va_end(arguments);
    (void)READING_APPEND(reading, &reading->report->gaps, gap);
}

void add_usage(struct malloc_usage *sum, const struct malloc_usage *added) {
    add_total(&sum->used, added->used);
    add_total(&sum->free, added->free);
    add_total(&sum->unknown, added->unknown);
    add_total(&sum->fast, added->fast);
    add_total(&sum->tcache, added->tcache);
    add_total(&sum->top, added->top);
}

struct range next_variables(const struct malloc_map *map, const struct module *module,
                            uint64_t address) {
    Elf64_Phdr segment;
    for (size_t i = 0; elf_head_segment(&module->head, i, &segment); i++) {
        uint64_t begin = module->bias + segment.p_vaddr;
        struct range range = {align_up(MAX(begin, address), WORD), begin + segment.p_memsz};
        struct range run = segment.p_type == PT_LOAD && segment.p_flags & PF_W
                               ? first_resident_run(map->residency, range)
                               : (struct range){0};
        if (range_size(run))
            return run;
    }
    return (struct range){0};
}

static void add_up(struct malloc_reading *reading) {
    struct malloc_report *report = reading->report;
    const struct malloc_map *map = reading->map;
    for (size_t i = 0; i < map->segments.count; i++) {
        report->arenas.items[map->segments.items[i].arena].heaps++;
        (void)READING_APPEND(reading, &report->ranges, map->segments.items[i].range);
    }
    for (size_t i = 0; i < map->mapped.count; i++)
        (void)READING_APPEND(reading, &report->ranges, map->mapped.items[i].range);
    sort_by_address(report->ranges.items, report->ranges.count, sizeof(struct range));
    for (size_t i = 0; i < report->arenas.count; i++)
        add_usage(&report->usage, &report->arenas.items[i].usage);
    add_total(&report->usage.used, report->mapped);
    const struct chunk_total *unknown = &report->usage.unknown;
    if (unknown->bytes >= LEAST_GAP)
        add_gap(reading,
                "%s in malloc's arenas, of which %s is resident, may be in use or free: the "
                "headers there are %s",
                spell_size(unknown->bytes).text, spell_size(unknown->resident).text,
                map->target->can.run ? "swapped out, damaged, or kept changing"
                                     : "missing from the file, or damaged");
}

static void read_glibc(struct malloc_reading *reading, struct module *libc) {
    uint64_t start = monotonic_us();
    if (!find_arenas(reading, libc))
        return;
    size_t count = reading->report->arenas.count;
    if (!(reading->tallies = calloc(count, sizeof *reading->tallies))) {
        reading->out_of_memory = true;
        return;
    }
    reading->report->has_glibc = true;
    find_mapped_chunks(reading);
    uint64_t found = monotonic_us();
    walk_segments(reading);
    uint64_t walked = monotonic_us();
    follow_free_lists(reading);
    log_debug("malloc: %" PRIu64 " us to find its memory, %" PRIu64 " to walk it, and %" PRIu64
              " for the fastbins and %zu tcaches",
              found - start, walked - found, monotonic_us() - walked, reading->caches.count);
    choose_groups(reading);
    add_up(reading);
    for (size_t i = 0; i < count; i++)
        tallies_clear(&reading->tallies[i]);
    free(reading->tallies);
    free(reading->caches.items);
}

bool malloc_read(const struct malloc_request *request, struct malloc_report *report,
                 struct error *error) {
    const struct modules *modules = request->modules;
    *report = (struct malloc_report){.map = arena_alloc(request->arena, sizeof *report->map)};
    if (!report->map)
        return error_no_memory(error);
    *report->map = (struct malloc_map){.target = modules->target, .residency = request->residency};
    struct malloc_reading reading = {request, report, report->map, request->arena,
                                     .window = window_on(report->map)};
    const char *obstacle = "the C library is not glibc";
    for (size_t i = 0; i < modules->loaded.count && !report->has_glibc; i++) {
        struct module *module = modules->loaded.items[i].module;
        if (starts_with(module->name, "ld-musl") || starts_with(module->name, "libc.musl")) {
            obstacle = "the C library is musl";
        } else if (starts_with(module->name, "libc.so") || starts_with(module->name, "libc-2.")) {
            obstacle = modules->target->can.run
                           ? "glibc's main arena is unused, swapped out or of an unknown shape"
                           : "glibc's main arena is unused, not in the file or of an unknown shape";
            read_glibc(&reading, module);
        }
    }
    find_replacement(&reading);
    report->has_missed_some |= report->replacement ? !report->replaced.count : !report->has_glibc;
    if (!report->has_glibc && !report->replacement)
        add_gap(&reading, "malloc cannot be read, since %s", obstacle);
    window_close(&reading.window);
    return !reading.out_of_memory || error_no_memory(error);
}
