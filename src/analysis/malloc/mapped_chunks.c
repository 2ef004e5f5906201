/*
 * Finds what malloc has mapped but keeps no list of: large chunks, and the stretches of a main
 * arena that is not contiguous. Each begins a page, but the kernel merges neighbouring mappings.
 */
#include "analysis/malloc/chunks.h"
#include "base/log.h"
#include "base/quantity.h"
#include "base/writer.h"

#define PAGES_AT_ONCE 512
#define CONVINCING_STRETCH (64 * KIB)
#define MAX_SEARCH_TRIES 10000
#define IS_HUGE 1 /* in prev_size, since glibc 2.43 */

/* Anonymous memory that nothing is known to own. */
struct search {
    struct malloc_reading *reading;
    ARRAY_OF(struct range) unowned;
    uint64_t bytes; /* of the chunks that were found */
};

/* Since glibc 2.43 the size leaves out the last 16 bytes. Returns 0 if it is no such header. */
static uint64_t mapping_size(struct chunk_header header, uint64_t offset) {
    uint64_t size = offset + chunk_size(header.size);
    bool fits = header.size % CHUNK_HEADER == IS_MMAPPED &&
                (header.prev_size & ~(uint64_t)IS_HUGE) == offset && size > offset;
    return fits && align_up(size, LEAST_PAGE) - size <= CHUNK_HEADER ? align_up(size, LEAST_PAGE)
                                                                     : 0;
}

/* memalign writes a second header, and only that one follows a later realloc. */
static struct mapped_chunk read_mapped_chunk(struct window *window, uint64_t base, uint64_t size) {
    for (uint64_t alignment = 32, last = base; alignment < size; alignment *= 2) {
        uint64_t chunk = align_up(base + CHUNK_HEADER, alignment) - CHUNK_HEADER, aligned_size;
        struct chunk_header header;
        if (chunk == last || !window_read(window, last = chunk, &header, sizeof header))
            continue;
        if ((aligned_size = mapping_size(header, chunk - base)))
            return (struct mapped_chunk){{base, base + aligned_size}, chunk};
        /* Before glibc 2.43, a header that would overlap the first went one alignment further. */
        if ((header.prev_size || header.size) && alignment > 32)
            break;
    }
    return (struct mapped_chunk){{base, base + size}, base};
}

/* Where the stretch of the main arena ends that begins `range`, or 0 if none does. */
static uint64_t end_of_stretch(struct malloc_reading *reading, struct range range) {
    struct window *window = &reading->window;
    struct segment segment = {.range = range, .chunks = range};
    segment.chunks.begin = align_up(range.begin, CHUNK_HEADER);
    struct chunk_cursor cursor = cursor_at(window, &segment, segment.chunks.begin);
    uint64_t top_address = reading->report->arenas.items[0].address + reading->top_offset;
    for (unsigned tries = MAX_SEARCH_TRIES; cursor.at < cursor.end;) {
        window_forget(window);
        uint64_t top = window_word(window, top_address);
        uint64_t top_end = top + chunk_size(window_word(window, top + WORD));
        bool has_top = range_contains(range, top) && top_end <= range.end && top_end > cursor.at;
        cursor.end = has_top && top_end % LEAST_PAGE == 0 ? top_end : range.end;
        enum chunk_state state = skim_chunks(&cursor, cursor.end);
        if (state == CHUNK_FENCE || (state == CHUNK_TOP && has_top))
            return cursor.at;
        if (range.begin != reading->sbrk_base && cursor.at - range.begin < CONVINCING_STRETCH)
            return 0;
        find_chunks(&cursor, (struct range){cursor.at + CHUNK_HEADER, cursor.end}, &tries);
    }
    return MIN(cursor.end, align_down(range.begin + reading->main_unfound, LEAST_PAGE));
}

static uint64_t take_stretch(struct malloc_reading *reading, struct range range) {
    range.end = end_of_stretch(reading, range);
    struct segment segment = {range, {align_up(range.begin, CHUNK_HEADER), range.end}, .arena = 0};
    if (!range_size(range) || !READING_APPEND(reading, &reading->map->segments, segment))
        return 0;
    reading->main_unfound -= MIN(reading->main_unfound, range_size(range));
    return range.end;
}

static bool may_begin_stretch(const struct malloc_reading *reading, struct chunk_header header) {
    return reading->main_unfound && !header.prev_size && header.size >= LEAST_CHUNK &&
           header.size % CHUNK_HEADER == PREV_INUSE;
}

/* Takes all that lies end to end from the range's beginning, and returns where that ends. */
static uint64_t take_leading(struct search *search, struct range range) {
    struct malloc_reading *reading = search->reading;
    struct chunk_header header;
    while (range_size(range) &&
           window_read(&reading->window, range.begin, &header, sizeof header)) {
        uint64_t size = mapping_size(header, 0), end = 0;
        if (size) {
            struct mapped_chunk chunk = read_mapped_chunk(&reading->window, range.begin, size);
            if (chunk.range.end > range.begin && chunk.range.end <= range.end &&
                READING_APPEND(reading, &reading->map->mapped, chunk)) {
                search->bytes += range_size(chunk.range);
                end = chunk.range.end;
            }
        } else if (may_begin_stretch(reading, header)) {
            end = take_stretch(reading, range);
        }
        if (!end)
            break;
        range.begin = end;
    }
    return range.begin;
}

static bool is_complete(const struct search *search) {
    const struct malloc_report *report = search->reading->report;
    return report->has_own_counts &&
           search->reading->map->mapped.count >= report->own_mapped_count &&
           !search->reading->main_unfound;
}

/* Reads how each resident page begins. */
static void search_pages(struct search *search, struct range range) {
    const struct malloc_map *map = search->reading->map;
    uint64_t page = map->residency->page_size;
    struct chunk_header headers[PAGES_AT_ONCE];
    struct span spans[PAGES_AT_ONCE];
    while (!is_complete(search)) {
        size_t count = 0;
        for (struct range run; count < PAGES_AT_ONCE && range_size(range);) {
            run = first_resident_run(map->residency, range);
            range.begin = range_size(run) ? align_up(run.begin, page) : range.end;
            for (; count < PAGES_AT_ONCE && range.begin < run.end; range.begin += page, count++)
                spans[count] = (struct span){range.begin, &headers[count], CHUNK_HEADER, 0};
        }
        if (!count)
            return;
        map->target->operations->read(map->target, spans, count);
        uint64_t taken = 0;
        for (size_t i = 0; i < count; i++)
            if (spans[i].done == CHUNK_HEADER && spans[i].address >= taken &&
                (mapping_size(headers[i], 0) || may_begin_stretch(search->reading, headers[i])))
                taken = take_leading(search, (struct range){spans[i].address, range.end});
        range.begin = MAX(range.begin, taken);
    }
}

/* Mappings that touch are joined, since madvise or mlock may have split a chunk. */
static bool add_unowned(struct search *search, struct range range) {
    struct range *last =
        search->unowned.count ? &search->unowned.items[search->unowned.count - 1] : NULL;
    if (last && last->end == range.begin) {
        last->end = range.end;
        return true;
    }
    return ARRAY_APPEND(&search->unowned, &range, 1);
}

static bool list_unowned(struct search *search) {
    const struct malloc_request *request = search->reading->request;
    const struct malloc_map *map = search->reading->map;
    ARRAY_OF(struct range) owned = {0};
    bool has_room = ARRAY_APPEND(&owned, request->foreign, request->foreign_count);
    for (size_t i = 0; has_room && i < map->segments.count; i++)
        has_room = ARRAY_APPEND(&owned, &map->segments.items[i].range, 1);
    sort_by_address(owned.items, owned.count, sizeof(struct range));
    for (size_t i = 0, next = 0; has_room && i < map->residency->mappings.count; i++) {
        const struct mapping *mapping = &map->residency->mappings.items[i].mapping;
        struct range left = mapping->range;
        while (has_room && is_anonymous_data(mapping) && range_size(left)) {
            while (next < owned.count && owned.items[next].end <= left.begin)
                next++;
            struct range cut =
                next < owned.count ? owned.items[next] : (struct range){left.end, left.end};
            if (cut.begin > left.begin)
                has_room =
                    add_unowned(search, (struct range){left.begin, MIN(cut.begin, left.end)});
            left.begin = cut.end;
        }
    }
    free(owned.items);
    return has_room;
}

static int compare_sizes(const void *one, const void *other) {
    uint64_t a = range_size(*(const struct range *)one),
             b = range_size(*(const struct range *)other);
    return (a > b) - (a < b);
}

static void search_unowned(struct search *search) {
    struct malloc_reading *reading = search->reading;
    for (size_t i = 0, count = search->unowned.count; i < count; i++) {
        struct range range = search->unowned.items[i];
        /* The first stretch may begin within a page. */
        if (reading->main_unfound && range_contains(range, reading->sbrk_base)) {
            search->unowned.items[i].end = reading->sbrk_base;
            range.begin = take_stretch(reading, (struct range){reading->sbrk_base, range.end})
                              ?: reading->sbrk_base;
            reading->out_of_memory |= !ARRAY_APPEND(&search->unowned, &range, 1);
        }
    }
    for (size_t i = 0; i < search->unowned.count; i++)
        search->unowned.items[i].begin = take_leading(search, search->unowned.items[i]);
    log_debug("malloc: %zu mapped chunks begin mappings, of %" PRIu64 " that it counts",
              reading->map->mapped.count, reading->report->own_mapped_count);
    if (search->unowned.count)
        qsort(search->unowned.items, search->unowned.count, sizeof(struct range), compare_sizes);
    for (size_t i = 0; i < search->unowned.count; i++)
        search_pages(search, search->unowned.items[i]);
}

void find_mapped_chunks(struct malloc_reading *reading) {
    struct search search = {.reading = reading};
    struct malloc_map *map = reading->map;
    if (list_unowned(&search))
        search_unowned(&search);
    else
        reading->out_of_memory = true;
    free(search.unowned.items);
    sort_by_address(map->segments.items, map->segments.count, sizeof(struct segment));
    sort_by_address(map->mapped.items, map->mapped.count, sizeof(struct mapped_chunk));

    uint64_t own = reading->report->own_mapped_bytes;
    if (map->mapped.count < reading->report->own_mapped_count && search.bytes + LEAST_GAP <= own)
        add_gap(reading,
                "%s of the %s that malloc counts in mapped chunks were not found: they are new or "
                "freed by now, or their headers are swapped out or damaged",
                spell_size(own - search.bytes).text, spell_size(own).text);
    reading->report->has_missed_some |= reading->main_unfound > 16 * MIB;
    if (reading->main_unfound)
        add_gap(reading, "%s of malloc's main arena were not found",
                spell_size(reading->main_unfound).text);
}
