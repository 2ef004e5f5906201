#include "hotspot/gc/collectors.h"

#define MAX_RECORD_WORDS 512
#define MARKER_WORDS 128 /* of G1ConcurrentMark, within which its bitmaps lie */

/*
 * The regions' records, in the order of the summary's. Each lies on a page of its own, so they are
 * copied in one batch, past the page cache.
 */
struct region_records {
    struct view *view;
    ARRAY_OF(struct span) copies;
    uint8_t *bytes;
};

#define AUTO_RECORDS __attribute__((cleanup(records_clear)))
static void records_clear(struct region_records *records) {
    free(records->copies.items);
    free(records->bytes);
}

static struct record record_at(const struct region_records *records, size_t index) {
    const struct span *copy = &records->copies.items[index];
    return (struct record){&records->view->memory, copy->address, .copy = copy};
}

static void copy_records(struct heap_reader *reader, uint64_t entries, uint64_t length,
                         struct region_records *records) {
    struct target *target = reader->view->memory.target;
    size_t size =
        MIN(g1_region_layout_of(reader->layout)->record_size.place, MAX_RECORD_WORDS * WORD);
    for (uint64_t i = 0; i < length && !reader->failed; i++) {
        struct span copy = {heap_word(reader, entries + i * WORD), .size = size};
        reader->out_of_memory |= copy.address && !ARRAY_APPEND(&records->copies, &copy, 1);
    }
    /* A snapshot has only the fields that were read. */
    if (reader->failed || target->snapshot ||
        !(records->bytes = malloc(records->copies.count * size + 1)))
        return;
    for (size_t i = 0; i < records->copies.count; i++)
        records->copies.items[i].buffer = records->bytes + i * size;
    target->operations->read(target, records->copies.items, records->copies.count);
}

static struct g1_region read_region(struct heap_reader *reader, const struct g1_tags *tags,
                                    struct record record, uint64_t size) {
    const struct g1_region_layout *part = g1_region_layout_of(reader->layout);
    uint64_t bottom = record_get(&record, part->bottom), top = record_get(&record, part->top);
    uint64_t tag = record_get(&record, tags->field);
    reader->failed |= record.failed;
    /* In JDK 8 a humongous object's first region spans all of it (heapRegion.cpp). */
    return (struct g1_region){
        .space = checked_space(reader, bottom, MIN(top, bottom + size), bottom + size),
        .record = record.address,
        .type = g1_type_of_tag(tags, tag),
        .is_pinned = record_get(&record, part->pins) != 0};
}

static void read_regions(struct heap_reader *reader, struct heap_summary *summary,
                         struct region_records *records) {
    const struct g1_region_layout *part = g1_region_layout_of(reader->layout);
    struct g1_tags tags = g1_tags_of(reader->layout);
    heap_needs(reader, part->missing ?: tags.field.size ? NULL : "G1HeapRegion::_type");
    uint64_t manager = reader->heap + part->manager.place;
    if (part->manager_pointer.size) /* JDK 12 to 15 */
        manager = heap_word(reader, manager);
    uint64_t table = manager + part->table.place;
    uint64_t entries = heap_field(reader, table, part->entries);
    uint64_t length = heap_field(reader, table, part->length);
    summary->region_size = heap_field(reader, 0, part->region_bytes);
    summary->whole = (struct heap_usage){length, .capacity = length * summary->region_size};
    reader->failed |= length > MAX_REGIONS || !summary->region_size;
    if (reader->failed)
        return;
    copy_records(reader, entries, length, records);
    struct g1_region *regions =
        arena_array(reader->view->arena, records->copies.count, sizeof *regions);
    reader->out_of_memory |= !regions;
    summary->regions = regions;
    for (size_t i = 0; regions && i < records->copies.count && !reader->failed; i++)
        regions[summary->region_count++] =
            read_region(reader, &tags, record_at(records, i), summary->region_size);
}

static struct heap_usage read_counters(struct heap_reader *reader, uint64_t region_size,
                                       struct vm_field committed, struct vm_field used) {
    uint64_t counters =
        heap_field(reader, reader->heap, g1_usage_layout_of(reader->layout)->counters);
    uint64_t bytes = heap_field(reader, counters, used);
    return (struct heap_usage){bytes / region_size, heap_field(reader, counters, committed), bytes};
}

static void summarize(struct heap_reader *reader, struct heap_summary *summary) {
    const struct g1_usage_layout *part = g1_usage_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    AUTO_RECORDS struct region_records records = {reader->view, .bytes = NULL};
    read_regions(reader, summary, &records);
    if (reader->failed)
        return;
    uint64_t size = summary->region_size;
    uint64_t owner =
        part->allocator.size ? heap_field(reader, reader->heap, part->allocator) : reader->heap;
    summary->whole.used = heap_field(reader, owner, part->used);
    summary->g1_eden = read_counters(reader, size, part->eden_committed, part->eden_used);
    summary->g1_survivor =
        read_counters(reader, size, part->survivor_committed, part->survivor_used);
    summary->g1_old = read_counters(reader, size, part->old_committed, part->old_used);
    summary->g1_old.regions = 0;
    for (size_t i = 0; i < summary->region_count; i++)
        summary->g1_old.regions += summary->regions[i].type > G1_SURVIVOR;
}

/*
 * The lower part of an old region can hold dead objects whose class was unloaded, so only the mark
 * bitmap tells where objects are (JDK-8210708). vmStructs has neither the bitmap nor that limit.
 */

/* A MarkBitMap, after its vtable if it has one (markBitMap.hpp; JDK 8's concurrentMark.hpp). */
struct bitmap_record {
    uint64_t begin, words;
    uint32_t shift, padding;
    uint64_t rest[6]; /* the bits and their number, in JDK 8 after their allocator */
};

static bool read_bitmap(struct heap_reader *reader, uint64_t address, struct mark_bitmap *marks) {
    struct bitmap_record record;
    if (!memory_read(&reader->view->memory, address, &record, sizeof record) ||
        record.begin != reader->reserved.begin ||
        record.words != range_size(reader->reserved) / WORD || record.shift > 8)
        return false;
    for (size_t i = 1; i < COUNT_OF(record.rest); i++) {
        if (record.rest[i] == record.words >> record.shift) {
            *marks = (struct mark_bitmap){record.rest[i - 1], record.begin, record.shift + 3};
            return true;
        }
    }
    return false;
}

static bool read_pointed_bitmap(struct heap_reader *reader, struct range marker, uint64_t pointer,
                                struct mark_bitmap *marks) {
    return range_contains(marker, pointer) &&
           (read_bitmap(reader, pointer, marks) || read_bitmap(reader, pointer + WORD, marks));
}

/*
 * Until JDK 19, two bitmaps precede pointers to the finished one and the next (JDK 17's
 * g1ConcurrentMark.hpp). A bitmap ends with a pointer to itself, so the last pair is the right one.
 */
static bool choose_finished(struct heap_reader *reader, struct range marker,
                            struct mark_bitmap *marks) {
    uint64_t pair[2];
    struct mark_bitmap next;
    for (uint64_t at = marker.end; at > marker.begin; at -= WORD)
        if (memory_read(&reader->view->memory, at, pair, sizeof pair) &&
            read_pointed_bitmap(reader, marker, pair[0], marks) &&
            read_pointed_bitmap(reader, marker, pair[1], &next) && marks->bits != next.bits)
            return true;
    return false;
}

/* The heap points to its G1ConcurrentMark, which points back with _g1h (g1ConcurrentMark.hpp). */
static bool find_bitmap(struct heap_reader *reader, bool has_two, struct mark_bitmap *marks) {
    struct memory *memory = &reader->view->memory;
    uint64_t words = g1_region_layout_of(reader->layout)->heap_size.place / WORD;
    for (uint64_t i = 0; i < MIN(words, MAX_RECORD_WORDS); i++) {
        uint64_t begin = memory_pointer(memory, reader->heap + i * WORD);
        if (begin % WORD || range_contains(reader->reserved, begin) ||
            (memory_pointer(memory, begin + WORD) != reader->heap &&
             memory_pointer(memory, begin + 2 * WORD) != reader->heap &&
             memory_pointer(memory, begin) != reader->heap))
            continue;
        struct range marker = {begin, begin + MARKER_WORDS * WORD};
        if (has_two && choose_finished(reader, marker, marks))
            return true;
        for (uint64_t at = begin; !has_two && at < marker.end; at += WORD)
            if (read_bitmap(reader, at, marks))
                return true;
    }
    return false;
}

static bool always_points_into_region(const struct region_records *records,
                                      const struct heap_summary *summary, uint64_t offset) {
    for (size_t i = 0; i < summary->region_count; i++) {
        const struct g1_region *region = &summary->regions[i];
        struct record record = record_at(records, i);
        uint64_t value = record_get(&record, (struct vm_field){.place = offset, .size = WORD});
        if (region->type != G1_STARTS_HUMONGOUS && region->type != G1_CONTINUES_HUMONGOUS &&
            (value < region->space.range.begin || value > region->space.top))
            return false;
    }
    return true;
}

/*
 * After its type, a region has at most two pointers into itself. With two bitmaps, the limit is the
 * first, _prev_top_at_mark_start (JDK 17's heapRegion.hpp). With one bitmap it is the last,
 * _parsable_bottom (g1HeapRegion.hpp).
 */
static struct vm_field find_limit(const struct region_records *records,
                                  const struct heap_summary *summary, bool has_two) {
    const struct layout *layout = records->view->layout;
    uint64_t size = g1_region_layout_of(layout)->record_size.place;
    uint64_t first = 0, last = 0;
    for (uint64_t offset = align_up(g1_tags_of(layout).field.place + 1, WORD);
         offset < MIN(size, MAX_RECORD_WORDS * WORD); offset += WORD) {
        if (always_points_into_region(records, summary, offset)) {
            first = first ?: offset;
            last = offset;
        }
    }
    bool is_found = first && (last == first + WORD || (last == first && !has_two));
    return (struct vm_field){.place = has_two ? first : last, .size = is_found ? WORD : 0};
}

/* The field of a region that holds the limit. Its size is 0 if either cannot be found. */
static struct vm_field find_g1_marks(struct heap_reader *reader,
                                     const struct region_records *records,
                                     const struct heap_summary *summary,
                                     struct mark_bitmap *marks) {
    bool has_two = g1_has_two_bitmaps(reader->layout);
    return find_bitmap(reader, has_two, marks) ? find_limit(records, summary, has_two)
                                               : (struct vm_field){0};
}

static void add_old_region(struct heap_reader *reader, struct heap_map *map,
                           const struct g1_region *region, struct record record,
                           struct vm_field marked_up_to) {
    struct range used = used_range(region->space);
    if (!marked_up_to.size) {
        add_space(reader, map, region->space, EXTENT_WITH_HOLES);
        return;
    }
    uint64_t limit = record_get(&record, marked_up_to);
    reader->failed |= record.failed;
    add_extent(reader, map, (struct extent){{used.begin, limit}, .kind = EXTENT_MARKED});
    add_extent(reader, map, (struct extent){{limit, used.end}, .kind = EXTENT_OBJECTS});
}

static void map_heap(struct heap_reader *reader, struct heap_map *map) {
    struct heap_summary summary = {0};
    AUTO_RECORDS struct region_records records = {reader->view, .bytes = NULL};
    read_regions(reader, &summary, &records);
    if (reader->failed)
        return;
    struct vm_field marked_up_to = find_g1_marks(reader, &records, &summary, &map->marks);
    for (size_t i = 0; i < summary.region_count; i++) {
        const struct g1_region *region = &summary.regions[i];
        if (region->type == G1_CONTINUES_HUMONGOUS)
            continue_extent(map, region->space);
        else if (region->type == G1_OLD)
            add_old_region(reader, map, region, record_at(&records, i), marked_up_to);
        else if (region->type != G1_FREE)
            add_space(reader, map, region->space, EXTENT_OBJECTS);
    }
}

const struct collector_operations G1_COLLECTOR = {summarize, map_heap};
