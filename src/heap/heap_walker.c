#include "heap/heap_walker.h"

#include "hotspot/objects.h"
#include "vm/heap_layout.h"

#define RECENT_CLASS_BITS 12
#define MAX_CACHED_CLASSES 1000000
#define MAX_LOADERS 1000000
#define BITMAP_WINDOW_BYTES (4 * KIB)

#define EFFORT_OF_READ 200
#define BYTES_PER_EFFORT 64

/* A free chunk of CMS has a size and two links. With compressed oops the size is in a mark word. */
#define LEAST_CHUNK (3 * WORD)
#define CHUNK_MARK_MASK 0x87
#define CHUNK_MARK 0x81
#define CHUNK_SIZE_SHIFT 8

struct recent_class {
    uint64_t code;
    const struct class_shape *shape;
};

struct heap_walker {
    struct heap_walk *walk;
    const struct layout *layout;
    struct span window, bitmap_window;
    struct address_map shapes; /* by the code that headers have; with no klass if it is none */
    size_t shape_count;
    uint64_t effort;
    struct recent_class recent[1 << RECENT_CLASS_BITS];
    uint8_t bytes[WINDOW_BYTES], bitmap_bytes[BITMAP_WINDOW_BYTES];
};

bool heap_walk_begin(struct heap_walk *walk, struct jvm *jvm, struct error *error) {
    const struct layout *layout = &jvm->layout;
    *walk = (struct heap_walk){.jvm = jvm,
                               .alignment = object_alignment(layout, &jvm->memory),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    if (layout->compressed_classes) {
        walk->class_base = jvm_pointer(jvm, 0, layout->field.klass_base);
        walk->class_shift = jvm_pointer(jvm, 0, layout->field.klass_shift) & 31;
    }
    walk->next_loader = jvm_pointer(jvm, 0, loader_list_layout_of(&jvm->layout)->head);
    return heap_map_read(jvm, &walk->map, error);
}

void heap_walk_end(struct heap_walk *walk) {
    heap_map_clear(&walk->map);
    address_map_clear(&walk->loaders);
}

struct heap_walker *heap_walker_create(struct heap_walk *walk) {
    struct heap_walker *walker = calloc(1, sizeof *walker);
    if (!walker)
        return NULL;
    walker->walk = walk;
    walker->layout = &walk->jvm->layout;
    walker->window.buffer = walker->bytes;
    walker->bitmap_window.buffer = walker->bitmap_bytes;
    return walker;
}

void heap_walker_destroy(struct heap_walker *walker) {
    if (walker)
        address_map_clear(&walker->shapes);
    free(walker);
}

uint64_t heap_walker_effort(const struct heap_walker *walker) {
    return walker->effort;
}

/* The first `size` bytes of `ahead`. If they are not in the window, it moves there. */
static inline const uint8_t *look(struct heap_walker *walker, struct span *window, size_t capacity,
                                  struct range ahead, size_t size) {
    walker->effort++;
    if (ahead.begin < window->address || ahead.begin + size > window->address + window->done) {
        struct target *target = walker->walk->jvm->memory.target;
        window->address = ahead.begin;
        window->size = MIN(capacity, range_size(ahead));
        target->operations->read(target, window, 1);
        walker->effort += EFFORT_OF_READ + window->done / BYTES_PER_EFFORT;
        if (window->done < size)
            return NULL;
    }
    return (const uint8_t *)window->buffer + (ahead.begin - window->address);
}

const uint8_t *heap_bytes(struct heap_walker *walker, const struct stretch *stretch,
                          uint64_t address, size_t size) {
    return look(walker, &walker->window, WINDOW_BYTES, (struct range){address, stretch->range.end},
                size);
}

static uint64_t load(const uint8_t *bytes, size_t size) {
    uint64_t value = 0;
    memcpy(&value, bytes, size);
    return value;
}

static bool is_live_loader(struct heap_walk *walk, uint64_t loader) {
    struct vm_field next = loader_list_layout_of(&walk->jvm->layout)->next;
    for (size_t i = 0; i < MAX_LOADERS && walk->next_loader &&
                       !address_map_get(&walk->loaders, walk->next_loader);
         i++) {
        address_map_put(&walk->loaders, walk->next_loader, walk);
        walk->next_loader = jvm_pointer(walk->jvm, walk->next_loader, next);
    }
    return address_map_get(&walk->loaders, loader);
}

/* What is left of an unloaded class can still look like one, but its name may be another's. */
static bool is_unloaded(struct heap_walk *walk, uint64_t klass) {
    struct jvm *jvm = walk->jvm;
    const typeof(jvm->layout.field) *field = &jvm->layout.field;
    uint64_t loader = jvm_pointer(jvm, klass, field->class_loader_data);
    uint64_t boot_class = jvm_pointer(jvm, 0, field->object_class);
    if (loader == jvm_pointer(jvm, boot_class, field->class_loader_data) ||
        loader_list_layout_of(&jvm->layout)->missing || jvm->memory.target->is_truncated)
        return false;
    return !is_live_loader(walk, loader) || class_of_mirror(jvm, class_mirror(jvm, klass)) != klass;
}

static const struct class_shape *learn_shape(struct heap_walker *walker, uint64_t code) {
    struct heap_walk *walk = walker->walk;
    struct class_shape shape = {0};
    if (!code || walker->shape_count >= MAX_CACHED_CLASSES)
        return NULL;
    pthread_mutex_lock(&walk->lock);
    if (!class_shape_read(walk->jvm, walk->class_base + (code << walk->class_shift), &shape))
        shape.klass = 0;
    shape.is_unloaded = shape.klass && is_unloaded(walk, shape.klass);
    pthread_mutex_unlock(&walk->lock);
    walker->effort += EFFORT_OF_READ;
    if (!shape.klass && walker->shape_count >= MAX_CACHED_CLASSES / 2)
        return NULL; /* the rest of the room is for real ones */
    const struct class_shape *kept = arena_copy(&walker->shapes.arena, &shape, sizeof shape);
    walker->shape_count++;
    return kept && address_map_put(&walker->shapes, code, kept) ? kept : NULL;
}

static inline const struct class_shape *shape_in(struct heap_walker *walker, const uint8_t *head) {
    const struct layout *layout = walker->layout;
    uint64_t code = layout->compact_headers      ? load(head, WORD) >> layout->compact_class_shift
                    : layout->compressed_classes ? load(head + WORD, sizeof(uint32_t))
                                                 : load(head + WORD, WORD);
    struct recent_class *recent =
        &walker->recent[code * 0x9e3779b97f4a7c15 >> (64 - RECENT_CLASS_BITS)];
    if (recent->code != code) {
        const struct class_shape *shape =
            address_map_get(&walker->shapes, code) ?: learn_shape(walker, code);
        *recent = (struct recent_class){code, shape && shape->klass ? shape : NULL};
    }
    return recent->shape;
}

/* The first marked address from `address` on, or the stretch's end. 0 if it cannot be read. */
static uint64_t next_marked(struct heap_walker *walker, const struct stretch *stretch,
                            uint64_t address) {
    const struct mark_bitmap *marks = &walker->walk->map.marks;
    uint64_t limit = (stretch->range.end - marks->begin) >> marks->shift;
    for (uint64_t bit = (address - marks->begin) >> marks->shift; bit < limit;
         bit = align_up(bit + 1, 64)) {
        struct range ahead = {marks->bits + bit / 64 * WORD, marks->bits + align_up(limit, 64) / 8};
        const uint8_t *word =
            look(walker, &walker->bitmap_window, BITMAP_WINDOW_BYTES, ahead, WORD);
        if (!word)
            return 0;
        uint64_t rest = load(word, WORD) >> bit % 64;
        if (rest)
            return marks->begin +
                   (MIN(bit + (uint64_t)__builtin_ctzll(rest), limit) << marks->shift);
    }
    return stretch->range.end;
}

/* 0 unless it is one. */
static uint64_t free_chunk_size(const struct heap_walker *walker, const uint8_t *head) {
    uint64_t first = load(head, WORD);
    if (walker->layout->compressed_oops)
        return (first & CHUNK_MARK_MASK) == CHUNK_MARK ? (first >> CHUNK_SIZE_SHIFT) * WORD : 0;
    return load(head + WORD, WORD) & 1 ? first * WORD : 0;
}

struct heap_block heap_block_at(struct heap_walker *walker, const struct stretch *stretch,
                                uint64_t address) {
    const struct heap_block no_header = {.kind = BLOCK_NO_HEADER};
    if (stretch->kind == STRETCH_MARKED) {
        uint64_t marked = next_marked(walker, stretch, address);
        if (marked != address)
            return (struct heap_block){marked ? BLOCK_DEAD : BLOCK_UNREADABLE, .end = marked};
    }
    uint64_t room = stretch->range.end - address, least = 0;
    if (room < (walker->layout->compact_headers ? 1 : 2) * WORD)
        return no_header;
    const uint8_t *head = heap_bytes(walker, stretch, address, MIN(room, OBJECT_HEAD_BYTES));
    if (!head)
        return (struct heap_block){.kind = BLOCK_UNREADABLE};
    if (stretch->kind == STRETCH_FREE_LISTS) {
        uint64_t size = free_chunk_size(walker, head);
        if (size)
            return size <= room ? (struct heap_block){BLOCK_FREE, .end = address + size}
                                : no_header;
        least = LEAST_CHUNK;
    }
    const struct class_shape *shape = shape_in(walker, head);
    if (!shape || shape->count_offset + sizeof(uint32_t) > room)
        return no_header;
    uint64_t units = shape->count_offset ? load(head + shape->count_offset, sizeof(uint32_t)) : 0;
    uint64_t alignment = walker->walk->alignment;
    uint64_t size = align_up(shape_size(shape, (uint32_t)units), alignment);
    if (!size || size > room || units > INT32_MAX)
        return no_header;
    uint64_t taken = align_up(MAX(size, least), MAX(alignment, stretch->alignment));
    return (struct heap_block){shape->is_unloaded ? BLOCK_DEAD
                               : shape->is_filler ? BLOCK_FREE
                                                  : BLOCK_OBJECT,
                               address + MIN(taken, room), size, shape};
}
