/* Finds the main arena and malloc_par among libc's variables, and the heaps among the mappings. */
#include "analysis/malloc/chunks.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/writer.h"

/* From malloc_state's `top`. No size belongs in its last bin, which so always links to itself. */
#define LAST_BIN (254 * WORD)
#define NEXT_ARENA (LAST_BIN + 4 * WORD)
#define NONCONTIGUOUS 2

/* `top` follows the fastbins: from glibc 2.27; before that; and from 2.43, which has none. */
static const uint64_t TOP_OFFSETS[] = {96, 88, 8};

/* What lies where `attached_threads` does is `system_mem` before glibc 2.23. */
#define LEAST_SYSTEM_MEM (64 * KIB)

/* Heaps are aligned to 64 MiB, or with the hugetlb tunable to four huge pages. */
#define HEAP_STEP (2 * MIB)
#define LEAST_HEAP_ALIGNMENT (256 * KIB)

struct heap_info {
    uint64_t arena, previous, size, mprotect_size;
};

static bool is_last_bin(struct window *window, uint64_t address) {
    return window_word(window, address) == address - CHUNK_HEADER &&
           window_word(window, address + WORD) == address - CHUNK_HEADER;
}

/* An arena follows the heap_info of its first heap, which has been longer since glibc 2.35. */
static uint64_t heap_header_size(uint64_t arena) {
    uint64_t size = arena % LEAST_HEAP_ALIGNMENT;
    return arena > size && (size == 32 || size == 48) ? size : 0;
}

/*
 * Other empty bins link to themselves too, but none follows the last. This reads past the window,
 * since the newest arena may have been made after the resident pages were listed.
 */
static bool ends_bins(struct malloc_reading *reading, uint64_t address) {
    uint64_t links[4], own = address - CHUNK_HEADER;
    return target_read(reading->map->target, address, links, sizeof links) && links[0] == own &&
           links[1] == own && (links[2] != address || links[3] != address);
}

static uint64_t main_arena_with(struct malloc_reading *reading, uint64_t last_bin) {
    uint64_t top = last_bin - LAST_BIN, next = window_word(&reading->window, top + NEXT_ARENA);
    for (size_t i = 0; i < COUNT_OF(TOP_OFFSETS); i++) {
        reading->top_offset = TOP_OFFSETS[i];
        uint64_t other = next + TOP_OFFSETS[i] + LAST_BIN;
        if (next == top - TOP_OFFSETS[i] || (heap_header_size(next) && ends_bins(reading, other)))
            return top - TOP_OFFSETS[i];
    }
    return 0;
}

static uint64_t find_main_arena(struct malloc_reading *reading, const struct module *libc) {
    for (struct range run = {0}; range_size(run = next_variables(reading->map, libc, run.end));)
        for (uint64_t at = run.begin, arena; at < run.end; at += WORD)
            if (is_last_bin(&reading->window, at) && (arena = main_arena_with(reading, at)))
                return arena;
    return 0;
}

/* `address` is that of mmapped_mem, which max_mmapped_mem follows. Four ints come before it. */
static bool read_own_counts(struct malloc_reading *reading, uint64_t address) {
    uint64_t bytes = window_word(&reading->window, address);
    uint64_t most = window_word(&reading->window, address + WORD);
    /* They count whole pages, but glibc 2.43 adds 16 bytes too many in each realloc. */
    if (bytes > most || (bytes | most) % CHUNK_HEADER)
        return false;
    /* Since glibc 2.35, padding lies between. */
    for (uint64_t distance = 16; distance <= 20; distance += 4) {
        struct {
            uint32_t count, limit, most, is_threshold_fixed;
        } counts;
        if (!window_read(&reading->window, address - distance, &counts, sizeof counts) ||
            counts.count > counts.most || counts.is_threshold_fixed > 1 || !counts.most != !most)
            continue;
        reading->report->own_mapped_count = counts.count;
        reading->report->own_mapped_bytes = bytes;
        return true;
    }
    return false;
}

/* malloc_par is known by its sbrk_base. Until glibc 2.23, one more word lay before that. */
static void find_parameters(struct malloc_reading *reading, const struct module *libc,
                            struct range arena) {
    struct window *window = &reading->window;
    for (struct range run = {0}; range_size(run = next_variables(reading->map, libc, run.end));)
        for (uint64_t at = run.begin; at < run.end; at += WORD) {
            uint64_t base = window_word(window, at);
            const struct mapping_usage *usage = mapping_usage_at(reading->map->residency, base);
            if (range_contains(arena, at) || !usage || !is_anonymous_data(&usage->mapping))
                continue;
            uint64_t word = window_word(window, align_up(base, CHUNK_HEADER) + WORD);
            if ((word % CHUNK_HEADER == PREV_INUSE || base == usage->mapping.range.begin) &&
                (read_own_counts(reading, at - 2 * WORD) ||
                 (!window_word(window, at - WORD) && read_own_counts(reading, at - 3 * WORD)))) {
                reading->sbrk_base = base;
                reading->report->has_own_counts = true;
                return;
            }
        }
}

static void add_main_segment(struct malloc_reading *reading, uint64_t arena) {
    struct window *window = &reading->window;
    window_forget(window);
    uint64_t size = window_word(window, arena + reading->system_mem_offset);
    reading->report->arenas.items[0].size = reading->main_unfound = size;
    if (window_word(window, arena) >> 32 & NONCONTIGUOUS)
        return; /* its stretches are looked for along with the mapped chunks */
    uint64_t top = window_word(window, arena + reading->top_offset);
    uint64_t begin = reading->sbrk_base ?: top + chunk_size(window_word(window, top + WORD)) - size;
    struct segment segment = {{begin, begin + size},
                              {align_up(begin, CHUNK_HEADER), begin + size},
                              .size_address = arena + reading->system_mem_offset};
    const struct residency *residency = reading->map->residency;
    /* It may have grown since the mappings were listed. */
    const struct mapping_usage *usage = mapping_usage_at(residency, begin);
    while (usage && usage->mapping.range.end < segment.range.end &&
           mapping_usage_at(residency, usage->mapping.range.end))
        usage++;
    if (!usage || !range_size(segment.chunks))
        return;
    segment.range.end = MIN(segment.range.end, usage->mapping.range.end);
    if (READING_APPEND(reading, &reading->map->segments, segment))
        reading->main_unfound = 0;
}

static bool is_heap(const struct heap_info *heap, uint64_t address) {
    return heap_header_size(heap->arena) && heap->previous % LEAST_HEAP_ALIGNMENT == 0 &&
           !heap->previous == (align_down(heap->arena, LEAST_HEAP_ALIGNMENT) == address) &&
           heap->size && heap->size <= heap->mprotect_size &&
           (heap->size | heap->mprotect_size) % LEAST_PAGE == 0;
}

static void add_heap(struct malloc_reading *reading, const struct heap_info *heap,
                     struct range range) {
    typeof(reading->report->arenas) *arenas = &reading->report->arenas;
    size_t index = arenas->count - 1;
    while (index && arenas->items[index].address != heap->arena)
        index--;
    if (!index) {
        index = arenas->count;
        if (!READING_APPEND(reading, arenas, (struct malloc_arena){.address = heap->arena}))
            return;
    }
    arenas->items[index].size += heap->size;
    uint64_t first = heap->previous ? range.begin + heap_header_size(heap->arena)
                                    : heap->arena + reading->system_mem_offset + 2 * WORD;
    struct segment segment = {range,
                              {align_up(first, CHUNK_HEADER), range.begin + heap->size},
                              index,
                              range.begin + offsetof(struct heap_info, size)};
    (void)READING_APPEND(reading, &reading->map->segments, segment);
}

/* The arenas' own lists would end at the first page that is swapped out, or heap that is freed. */
static void find_heaps(struct malloc_reading *reading) {
    const struct malloc_request *request = reading->request;
    const struct residency *residency = reading->map->residency;
    struct range main =
        reading->map->segments.count ? reading->map->segments.items[0].range : (struct range){0};
    uint64_t at = 0;
    for (size_t i = 0; i < residency->mappings.count; i++) {
        const struct mapping_usage *usage = &residency->mappings.items[i];
        struct range range = usage->mapping.range;
        if (!usage->resident || !is_anonymous_data(&usage->mapping))
            continue;
        for (at = MAX(at, align_up(range.begin, LEAST_HEAP_ALIGNMENT)); at < range.end;) {
            struct heap_info heap;
            if (range_contains(main, at) ||
                find_containing(request->foreign, request->foreign_count, sizeof range, at) ||
                !window_read(&reading->window, at, &heap, sizeof heap) || !is_heap(&heap, at) ||
                heap.mprotect_size > (at & -at) || /* a heap is no larger than its alignment */
                !mapping_usage_at(residency, at + heap.mprotect_size - 1)) {
                at = align_up(at + 1, HEAP_STEP);
                continue;
            }
            add_heap(reading, &heap, (struct range){at, at + heap.mprotect_size});
            at = align_up(at + heap.mprotect_size, LEAST_HEAP_ALIGNMENT);
        }
    }
}

/* Each arena knows how large its heaps are. */
static void check_heaps(struct malloc_reading *reading) {
    const typeof(reading->report->arenas) *arenas = &reading->report->arenas;
    uint64_t missing = 0, found = 0;
    for (size_t i = 1; i < arenas->count; i++) {
        const struct malloc_arena *arena = &arenas->items[i];
        uint64_t size = window_word(&reading->window, arena->address + reading->system_mem_offset);
        missing += size - MIN(size, arena->size);
        found += arena->size;
    }
    /* A running process grows meanwhile. */
    reading->report->has_missed_some = missing > MAX(found / 16, 16 * MIB);
    if (reading->report->has_missed_some)
        add_gap(reading,
                "%s of malloc's heaps were not found: they are new, or their first pages are "
                "swapped out or damaged",
                spell_size(missing).text);
}

bool find_arenas(struct malloc_reading *reading, struct module *libc) {
    uint64_t arena = find_main_arena(reading, libc);
    struct malloc_arena main = {.address = arena, .is_main = true};
    if (!arena || !READING_APPEND(reading, &reading->report->arenas, main))
        return false;
    reading->system_mem_offset = reading->top_offset + NEXT_ARENA + 2 * WORD;
    if (window_word(&reading->window, arena + reading->system_mem_offset) < LEAST_SYSTEM_MEM)
        reading->system_mem_offset += WORD;
    find_parameters(reading, libc, (struct range){arena, arena + reading->system_mem_offset});
    log_debug("malloc: the main arena is at " ADDRESS_FORMAT ", with top at %" PRIu64
              " and system_mem at %" PRIu64 "; sbrk_base is " ADDRESS_FORMAT,
              arena, reading->top_offset, reading->system_mem_offset, reading->sbrk_base);
    add_main_segment(reading, arena);
    find_heaps(reading);
    sort_by_address(reading->map->segments.items, reading->map->segments.count,
                    sizeof(struct segment));
    check_heaps(reading);
    return true;
}
