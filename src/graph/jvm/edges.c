#include "graph/jvm/edges.h"

#include <stdatomic.h>

#include "graph/jvm/roots.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/objects/objects.h"

/* After a collection nearly every pointer has a stale colour, although few objects have moved. */
static uint64_t resolve_stale_colour(struct heap_walk *walk, uint64_t bits) {
    struct view *view = walk->view;
    uint64_t address = view->layout->collector == COLLECTOR_Z
                           ? (bits & ~walk->coding.test_mask) | walk->coding.test_bits
                           : zgc_uncolour(&view->layout->zgc, bits);
    uint64_t granule = address / ZGC_GRANULE;
    _Atomic uint64_t *settled = &walk->settled_granules[granule % COUNT_OF(walk->settled_granules)];
    if (address && *settled == granule)
        return address;
    pthread_mutex_lock(&walk->lock);
    uint64_t object = zgc_resolve(view, bits);
    if (object == address && !zgc_has_moves_from(view, address))
        *settled = granule;
    if (!object)
        atomic_fetch_add(&walk->unresolved, 1);
    pthread_mutex_unlock(&walk->lock);
    return object ? heap_map_address(&walk->map, object) : 0;
}

uint64_t resolve_moved_reference(struct heap_walk *walk, uint64_t bits) {
    struct view *view = walk->view;
    if (uses_zgc(view))
        return resolve_stale_colour(walk, bits);
    uint64_t object = walk->coding.base + (bits << walk->coding.shift), mark;
    const struct extent *extent = extent_at(&walk->map, object);
    bool has_mark = extent && extent->kind == EXTENT_MOVING &&
                    target_read(view->memory.target, object, &mark, sizeof mark);
    return has_mark ? copy_in_mark(mark) ?: object : object;
}

struct visit {
    struct heap_walk *walk;
    struct heap_walker *walker;
    const struct extent *extent;
    const struct heap_object *object;
    reference_visitor *visit;
    void *context;
    bool is_ended, is_whole;
};

static const uint8_t *bytes_at(struct visit *visit, uint64_t offset, uint64_t size) {
    const struct heap_object *object = visit->object;
    const uint8_t *bytes =
        offset + size > object->size ? NULL
        : object->bytes              ? object->bytes + offset
                        : heap_bytes(visit->walker, visit->extent, object->address + offset, size);
    visit->is_whole &= bytes != NULL;
    return bytes;
}

static inline void visit_slots(struct visit *visit, uint64_t offset, uint64_t count) {
    uint64_t size = visit->walk->coding.size;
    for (uint64_t part; count && !visit->is_ended; count -= part) {
        part = MIN(count, WINDOW_BYTES / WORD);
        const uint8_t *slot = bytes_at(visit, offset, part * size);
        if (!slot)
            return;
        for (uint64_t i = 0; i < part && !visit->is_ended; i++, slot += size, offset += size) {
            uint64_t target = reference_in(visit->walk, slot);
            visit->is_ended = target && !visit->visit(visit->context, target, offset);
        }
    }
}

static uint32_t number_in(struct visit *visit, uint64_t offset) {
    uint32_t number = 0;
    const uint8_t *bytes = bytes_at(visit, offset, sizeof number);
    if (bytes)
        memcpy(&number, bytes, sizeof number);
    return number;
}

static bool visit_holding(void *context, uint64_t object) {
    struct visit *visit = context;
    visit->is_ended = !visit->visit(visit->context, heap_map_address(&visit->walk->map, object), 0);
    return !visit->is_ended;
}

static void visit_statics(struct visit *visit) {
    struct heap_walk *walk = visit->walk;
    struct view *view = walk->view;
    pthread_mutex_lock(&walk->lock);
    uint64_t first = class_instance_size(view, visit->object->shape->klass);
    uint64_t count_offset =
        view_pointer(view, 0, class_tail_layout_of(view->layout)->static_count_offset);
    uint64_t klass = class_of_mirror(view, visit->object->address);
    if (is_class(view, klass) && !class_is_array(view, klass))
        visit_class_holdings(view, klass, visit_holding, visit);
    pthread_mutex_unlock(&walk->lock);
    visit_slots(visit, first, number_in(visit, count_offset));
}

static void visit_loader(struct visit *visit, uint32_t offset) {
    struct heap_walk *walk = visit->walk;
    pthread_mutex_lock(&walk->lock);
    uint64_t data = memory_pointer(&walk->view->memory, visit->object->address + offset);
    visit->is_whole &= !data || visit_loader_handles(walk->view, data, visit_holding, visit);
    pthread_mutex_unlock(&walk->lock);
}

static bool visit_frame_reference(void *context, const struct heap_root *root) {
    return visit_holding(context, root->object);
}

static void visit_frames(struct visit *visit) {
    struct heap_walk *walk = visit->walk;
    pthread_mutex_lock(&walk->lock);
    struct arena arena = {0};
    struct frozen_stack frozen = frozen_chunk_read(walk->view, visit->object->address, &arena);
    visit->is_whole &= walk->inspection && visit_frozen_roots(walk->inspection, &frozen, 0,
                                                              visit_frame_reference, visit);
    arena_clear(&arena);
    pthread_mutex_unlock(&walk->lock);
}

bool visit_references(struct heap_walk *walk, struct heap_walker *walker,
                      const struct extent *extent, const struct heap_object *object,
                      reference_visitor *visitor, void *context) {
    const struct class_shape *shape = object->shape;
    const struct reference_map *map = shape->references ?: reference_map_of(walk, shape);
    if (!map)
        return false;
    struct visit visit = {walk, walker, extent, object, visitor, context, false, !map->is_damaged};
    for (uint32_t i = 0; i < map->count; i++)
        visit_slots(&visit, map->offsets[i], 1);
    if (map->kind == HOLDS_ELEMENTS)
        visit_slots(&visit, shape->fixed, number_in(&visit, shape->count_offset));
    else if (map->kind == HOLDS_STATICS && !visit.is_ended)
        visit_statics(&visit);
    else if (map->kind == HOLDS_FRAMES && !visit.is_ended)
        visit_frames(&visit);
    else if (map->loader_data && !visit.is_ended)
        visit_loader(&visit, map->loader_data);
    return visit.is_whole;
}
