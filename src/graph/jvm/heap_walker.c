#include "graph/jvm/heap_walker.h"

#include "graph/jvm/object_heads.h"
#include "target/direct.h"

#define CACHE_LINE_BYTES (8 * KIB)
#define CACHE_SET_BITS 10
#define CACHE_WAYS 4

#define AHEAD (2 * KIB) /* what is prefetched */

#define EFFORT_OF_READ 200
#define BYTES_PER_EFFORT 64

/* A free chunk of CMS has a size and two links. With compressed oops the size is in a mark word. */
#define LEAST_CHUNK (3 * WORD)
#define CHUNK_MARK_MASK 0x87
#define CHUNK_MARK 0x81
#define CHUNK_SIZE_SHIFT 8

/* What was read lately, for references that lead back and forth. It takes 35 MB once it is full. */
struct heap_cache {
    struct cache_set {
        uint64_t begins[CACHE_WAYS];
        uint32_t sizes[CACHE_WAYS];
        unsigned oldest;
    } sets[1 << CACHE_SET_BITS];
    /* The head of any object that begins in a line is in it. */
    uint8_t lines[1 << CACHE_SET_BITS][CACHE_WAYS][CACHE_LINE_BYTES + OBJECT_HEAD_BYTES];
};

struct heap_walker *heap_walker_create(struct heap_walk *walk) {
    struct heap_walker *walker = calloc(1, sizeof *walker);
    if (!walker)
        return NULL;
    walker->walk = walk;
    walker->layout = walk->view->layout;
    return walker;
}

void heap_walker_destroy(struct heap_walker *walker) {
    if (walker)
        free(walker->cache);
    free(walker);
}

const uint8_t *heap_direct_bytes(struct heap_walker *walker, uint64_t address, size_t size) {
    struct span *run = &walker->direct;
    if (address - run->address >= run->done)
        *run = target_direct_span(walker->walk->view->memory.target, address);
    uint64_t offset = address - run->address;
    return offset < run->done && size <= run->done - offset ? (const uint8_t *)run->buffer + offset
                                                            : NULL;
}

/* A scan of a core's file reads it, since its mapped pages would all stay resident. */
static void move_window(struct heap_walker *walker, struct span *window, struct range ahead) {
    struct target *target = walker->walk->view->memory.target;
    bool is_bitmap = window == &walker->bitmap_window;
    size_t size = MIN(is_bitmap ? BITMAP_WINDOW_BYTES : WINDOW_BYTES, range_size(ahead));
    const uint8_t *direct =
        target->can.run || target->snapshot ? heap_direct_bytes(walker, ahead.begin, size) : NULL;
    *window = direct ? (struct span){ahead.begin, (void *)direct, size, size}
                     : target_read_span(target, ahead.begin,
                                        is_bitmap ? walker->bitmap_bytes : walker->bytes, size);
    walker->effort += EFFORT_OF_READ + window->done / BYTES_PER_EFFORT;
}

/* The first `size` bytes of `ahead`. If they are not in the window, it moves there. */
static inline const uint8_t *look(struct heap_walker *walker, struct span *window,
                                  struct range ahead, size_t size) {
    walker->effort++;
    if (ahead.begin < window->address || ahead.begin + size > window->address + window->done) {
        move_window(walker, window, ahead);
        if (window->done < size)
            return NULL;
    }
    return (const uint8_t *)window->buffer + (ahead.begin - window->address);
}

const uint8_t *heap_bytes(struct heap_walker *walker, uint64_t address, size_t size) {
    return look(walker, &walker->window, (struct range){address, walker->extent->range.end}, size);
}

struct recent_class class_of_code(struct heap_walker *walker, uint64_t code) {
    struct heap_walk *walk = walker->walk;
    pthread_mutex_lock(&walk->lock);
    const struct heap_class *class = address_map_get(&walk->classes, code);
    if (!class && code) {
        class = heap_walk_add_class(walk, code);
        walker->effort += EFFORT_OF_READ;
    }
    pthread_mutex_unlock(&walk->lock);
    if (!class || !class->base.id)
        return (struct recent_class){.code = code};
    bool is_plain = !(class->shape.count_offset || class->is_unloaded || class->shape.is_filler);
    return (struct recent_class){
        code, class, .size = is_plain ? align_up(class->shape.fixed, walk->alignment) : 0};
}

/* The first marked address from `address` on, or the extent's end. 0 if it cannot be read. */
static uint64_t next_marked(struct heap_walker *walker, uint64_t address) {
    const struct mark_bitmap *marks = &walker->walk->map.marks;
    uint64_t limit = (walker->extent->range.end - marks->begin) >> marks->shift;
    for (uint64_t bit = (address - marks->begin) >> marks->shift; bit < limit;
         bit = align_up(bit + 1, 64)) {
        struct range ahead = {marks->bits + bit / 64 * WORD, marks->bits + align_up(limit, 64) / 8};
        const uint8_t *word = look(walker, &walker->bitmap_window, ahead, WORD);
        if (!word)
            return 0;
        uint64_t rest = load(word, WORD) >> bit % 64;
        if (rest)
            return marks->begin +
                   (MIN(bit + (uint64_t)__builtin_ctzll(rest), limit) << marks->shift);
    }
    return walker->extent->range.end;
}

/* 0 unless it is one. */
static uint64_t free_chunk_size(const struct heap_walker *walker, const uint8_t *head) {
    uint64_t first = load(head, WORD);
    if (walker->layout->compressed_oops)
        return (first & CHUNK_MARK_MASK) == CHUNK_MARK ? (first >> CHUNK_SIZE_SHIFT) * WORD : 0;
    return load(head + WORD, WORD) & 1 ? first * WORD : 0;
}

static inline uint64_t least_object(const struct heap_walker *walker) {
    return (walker->layout->compact_headers ? 1 : 2) * WORD;
}

/* The first address from `address` on that may begin an object. 0 if that cannot be read. */
static inline uint64_t skip_dead(struct heap_walker *walker, uint64_t address) {
    const struct mark_set *only = walker->walk->only;
    if (only)
        return mark_set_next(only, (struct range){address, walker->extent->range.end},
                             &walker->last_marks);
    return walker->extent->kind == EXTENT_MARKED ? next_marked(walker, address) : address;
}

struct heap_block heap_block_at(struct heap_walker *walker, uint64_t address) {
    const struct heap_block no_header = {.kind = BLOCK_NO_HEADER};
    uint64_t live = skip_dead(walker, address);
    if (live != address)
        return (struct heap_block){live ? BLOCK_DEAD : BLOCK_UNREADABLE, .end = live};
    uint64_t room = walker->extent->range.end - address, least = 0;
    if (room < least_object(walker))
        return no_header;
    const uint8_t *head = heap_bytes(walker, address, MIN(room, OBJECT_HEAD_BYTES));
    if (!head)
        return (struct heap_block){.kind = BLOCK_UNREADABLE};
    if (walker->extent->kind == EXTENT_FREE_LISTS) {
        uint64_t size = free_chunk_size(walker, head);
        if (size)
            return size <= room ? (struct heap_block){BLOCK_FREE, .end = address + size}
                                : no_header;
        least = LEAST_CHUNK;
    }
    const struct heap_class *class;
    uint64_t size = size_by_head(walker, head, room, &class);
    if (!size)
        return no_header;
    uint64_t taken =
        align_up(MAX(size, least), MAX(walker->walk->alignment, walker->extent->alignment));
    return (struct heap_block){class->is_unloaded       ? BLOCK_DEAD
                               : class->shape.is_filler ? BLOCK_FREE
                                                        : BLOCK_OBJECT,
                               address + MIN(taken, room), size, class};
}

/*
 * The common case, in one loop: objects that lie whole in the window. It guesses each class from
 * the one before, so that the processor need not wait for a header to know the next address.
 */
static size_t objects_in_window(struct heap_walker *walker, uint64_t *address,
                                struct graph_object *objects, size_t capacity) {
    const struct span window = walker->window;
    uint64_t at = *address, end = MIN(window.address + window.done, walker->extent->range.end);
    struct recent_class *last = walker->recent;
    bool has_dead = walker->extent->kind == EXTENT_MARKED;
    size_t count = 0;
    while (count < capacity && at >= window.address) {
        uint64_t live = has_dead ? skip_dead(walker, at) : at;
        at = live ?: at;
        if (!live || at + OBJECT_HEAD_BYTES > end)
            break;
        const uint8_t *head = (const uint8_t *)window.buffer + (at - window.address);
        uint64_t code = class_code_in(walker->layout, head);
        __builtin_prefetch(head + AHEAD);
        if (!last->next || last->next->code != code)
            last->next = recent_class(walker, code);
        last = last->next;
        const struct heap_class *class = last->class;
        uint64_t size = last->size;
        if (size && size <= end - at) {
            objects[count++] = (struct graph_object){at, size, &class->base, head};
            at += size;
            continue;
        }
        if (!class || !(size = size_in_class(walker, head, end - at, class)))
            break;
        objects[count] = (struct graph_object){at, size, &class->base, head};
        count += !(class->is_unloaded | class->shape.is_filler);
        at += size;
    }
    *address = at;
    return count;
}

/* The same between marks. No address depends on the last size, so the cache misses overlap. */
static size_t marked_in_window(struct heap_walker *walker, uint64_t *address,
                               struct graph_object *objects, size_t capacity) {
    enum { WORD_SPAN = 64 * WORD };
    const struct span window = walker->window;
    uint64_t at = *address = skip_dead(walker, *address),
             end = MIN(window.address + window.done, walker->extent->range.end);
    if (at < window.address || at >= end)
        return 0;
    const struct mark_block *block = walker->last_marks;
    size_t count = 0;
    for (uint64_t first = align_down(at, WORD_SPAN);
         first < MIN(end, block->begin + MARK_BLOCK_BYTES); first += WORD_SPAN) {
        for (uint64_t bits = block->bits[first % MARK_BLOCK_BYTES / WORD_SPAN]; bits;
             bits &= bits - 1) {
            uint64_t live = first + (uint64_t)__builtin_ctzll(bits) * WORD, size = 0;
            if (live < at)
                continue;
            const uint8_t *head = (const uint8_t *)window.buffer + (live - window.address);
            const struct heap_class *class;
            __builtin_prefetch(head + AHEAD);
            if (count == capacity || live + OBJECT_HEAD_BYTES > end ||
                !(size = size_by_head(walker, head, end - live, &class))) {
                *address = at;
                return count;
            }
            objects[count++] = (struct graph_object){live, size, &class->base, head};
            at = live + size;
        }
    }
    *address = at;
    return count;
}

size_t heap_objects_at(struct heap_walker *walker, uint64_t *address, struct graph_object *objects,
                       size_t capacity) {
    uint64_t begin = *address;
    if (walker->extent->kind != EXTENT_FREE_LISTS && !walker->extent->alignment) {
        size_t count = (walker->walk->only ? marked_in_window
                                           : objects_in_window)(walker, address, objects, capacity);
        if (*address != begin)
            return count;
    }
    struct heap_block block = heap_block_at(walker, begin);
    if (block.kind >= BLOCK_UNREADABLE)
        return 0;
    *address = block.end;
    if (block.kind != BLOCK_OBJECT)
        return 0;
    *objects = (struct graph_object){
        begin, block.size, &block.class->base,
        block.size <= WINDOW_BYTES ? heap_bytes(walker, begin, block.size) : NULL};
    return 1;
}

/* Valid until the next call. NULL if they are not all in one line, or cannot be read. */
static inline const uint8_t *heap_cache_get(struct heap_cache *cache, struct target *target,
                                            uint64_t address, size_t size) {
    uint64_t begin = align_down(address, CACHE_LINE_BYTES);
    size_t index = address / CACHE_LINE_BYTES * 0x9e3779b97f4a7c15 >> (64 - CACHE_SET_BITS);
    struct cache_set *set = &cache->sets[index];
    unsigned way = 0;
    while (way < CACHE_WAYS && set->begins[way] != begin)
        way++;
    if (way == CACHE_WAYS) {
        way = set->oldest++ % CACHE_WAYS;
        struct span span = {begin, cache->lines[index][way], sizeof cache->lines[0][0], 0};
        target->operations->read(target, &span, 1);
        set->begins[way] = begin;
        set->sizes[way] = (uint32_t)span.done;
    }
    return address + size <= begin + set->sizes[way] ? cache->lines[index][way] + (address - begin)
                                                     : NULL;
}

static const uint8_t *bytes_nearby(struct heap_walker *walker, uint64_t address, size_t size) {
    const uint8_t *direct = heap_direct_bytes(walker, address, size);
    if (direct)
        return direct;
    if (!walker->cache && !(walker->cache = calloc(1, sizeof *walker->cache)))
        return NULL;
    const uint8_t *bytes =
        heap_cache_get(walker->cache, walker->walk->view->memory.target, address, size);
    struct range object = {address, MIN(address + size, walker->extent->range.end)};
    return bytes ?: size <= WINDOW_BYTES ? look(walker, &walker->window, object, size) : NULL;
}

bool heap_object_at(struct heap_walker *walker, uint64_t address, struct graph_object *object) {
    if (!walker->extent || !range_contains(walker->extent->range, address))
        walker->extent = extent_at(&walker->walk->map, address);
    if (!walker->extent || walker->extent->kind == EXTENT_UNUSED_TLAB || address % WORD)
        return false;
    uint64_t room = walker->extent->range.end - address;
    const uint8_t *head = room < least_object(walker)
                              ? NULL
                              : bytes_nearby(walker, address, MIN(room, OBJECT_HEAD_BYTES));
    const struct heap_class *class;
    uint64_t size = head ? size_by_head(walker, head, room, &class) : 0;
    if (!size || class->is_unloaded || class->shape.is_filler)
        return false;
    *object = (struct graph_object){address, size, &class->base, head};
    if (size > OBJECT_HEAD_BYTES)
        object->bytes =
            class->shape.holds_no_references ? NULL : bytes_nearby(walker, address, size);
    return true;
}
