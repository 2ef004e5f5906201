#include "hotspot/classes/classes.h"
#include "hotspot/gc/collectors.h"
#include "hotspot/threads/threads.h"

#define MAX_CARD_SKIPS 256

struct buffer {
    struct range range; /* with its reserve */
    uint64_t top;
    bool is_busy;
};

typedef ARRAY_OF(struct buffer) buffer_list;

static bool may_be_allocating(const struct java_thread *thread) {
    return thread->vm_state == VM_IN_JAVA || thread->vm_state == VM_IN_VM;
}

static void read_buffers(struct heap_reader *reader, const struct heap_map *map,
                         buffer_list *buffers) {
    const struct buffer_layout *part = buffer_layout_of(reader->layout);
    heap_needs(reader, part->missing);
    uint64_t reserve = buffer_reserve(reader->layout, &reader->view->memory);
    struct java_threads threads = {0};
    java_threads_read(reader->view, &threads);
    reader->failed |= threads.damaged || !threads.list.count;
    for (size_t i = 0; i < threads.list.count && !reader->failed; i++) {
        uint64_t record = threads.list.items[i].address + part->buffer.place;
        uint64_t start = heap_field(reader, record, part->start);
        uint64_t top = heap_field(reader, record, part->top);
        uint64_t end = heap_field(reader, record, buffer_true_end(reader->layout));
        if (!start || top < start || end < top) /* it has none, or is changing it */
            continue;
        struct buffer *buffer = ARRAY_PUSH(buffers);
        reader->out_of_memory |= !buffer;
        if (buffer)
            *buffer = (struct buffer){
                {heap_map_address(map, start), heap_map_address(map, end) + reserve},
                heap_map_address(map, top),
                may_be_allocating(&threads.list.items[i])};
    }
    free(threads.list.items);
    sort_by_address(buffers->items, buffers->count, sizeof(struct buffer));
}

/* Adds `whole` in pieces, around the buffers from `*next` on that lie in it. */
static void add_around_buffers(struct heap_reader *reader, struct heap_map *map,
                               struct extent whole, const buffer_list *buffers, size_t *next) {
    for (; *next < buffers->count; ++*next) {
        const struct buffer *buffer = &buffers->items[*next];
        if (buffer->range.begin >= whole.range.end)
            break;
        if (buffer->range.begin < whole.range.begin || buffer->range.end > whole.range.end)
            continue;
        struct extent before = whole;
        before.range.end = buffer->range.begin;
        add_extent(reader, map, before);
        add_extent(
            reader, map,
            (struct extent){{buffer->range.begin, buffer->top}, .is_growing = buffer->is_busy});
        add_extent(reader, map,
                   (struct extent){{buffer->top, buffer->range.end}, .kind = EXTENT_UNUSED_TLAB});
        whole.range.begin = buffer->range.end;
    }
    add_extent(reader, map, whole);
}

static void cut_out_buffers(struct heap_reader *reader, struct heap_map *map) {
    buffer_list buffers = {0};
    read_buffers(reader, map, &buffers);
    AUTO_FREE struct extent *wholes = map->extents.items;
    size_t count = map->extents.count, next = 0;
    map->extents = (typeof(map->extents)){0};
    sort_by_address(wholes, count, sizeof *wholes);
    for (size_t i = 0; i < count; i++) {
        reader->failed |= i && wholes[i].range.begin < wholes[i - 1].range.end;
        add_around_buffers(reader, map, wholes[i], &buffers, &next);
    }
    free(buffers.items);
}

/* With --enable-preview, JDK 28 makes the boxes value classes, and may flatten any of those. */
static bool has_value_classes(struct view *view) {
    int64_t kind = view->layout->constant.value_class_kind;
    return kind >= 0 && class_is_of_kind(view, boot_class_named(view, "java/lang/Integer"), kind);
}

bool heap_map_read(struct view *view, struct heap_map *map, struct error *error) {
    struct heap_reader reader = heap_reader_open(view);
    *map = (struct heap_map){0};
    if (has_value_classes(view))
        return error_set(error, ERROR_UNSUPPORTED,
                         "this JVM has value classes (--enable-preview), whose flattened objects "
                         "cannot be read, so its heap cannot be walked");
    collector_of(&reader)->map(&reader, map);
    if (!reader.failed)
        cut_out_buffers(&reader, map);
    return heap_reader_finish(&reader, error);
}

void heap_map_clear(struct heap_map *map) {
    free(map->extents.items);
    *map = (struct heap_map){0};
}

bool heap_map_has(const struct heap_map *map, enum extent_kind kind) {
    for (size_t i = 0; i < map->extents.count; i++)
        if (map->extents.items[i].kind == kind)
            return true;
    return false;
}

const struct extent *extent_at(const struct heap_map *map, uint64_t address) {
    return find_containing(map->extents.items, map->extents.count, sizeof(struct extent), address);
}

/* An entry counts words back to an object, or skips a power of 16 cards (blockOffsetTable.hpp). */
uint64_t boundary_before(struct view *view, const struct heap_map *map, const struct extent *extent,
                         uint64_t address) {
    if (!extent->has_offsets)
        return extent->range.begin;
    uint64_t size = map->offsets.card_size, card = align_down(address, size);
    uint8_t entry;
    for (unsigned i = 0; i < MAX_CARD_SKIPS && range_contains(extent->range, card) &&
                         memory_read(&view->memory, map->offsets.base + card / size, &entry, 1);
         i++) {
        if (entry < size / WORD)
            return MAX(card - entry * WORD, extent->range.begin);
        card -= size << (4 * (entry - size / WORD) & 63);
    }
    return extent->range.begin;
}
