#include "graph/jvm/reference_map.h"

#include "hotspot/classes/class_loaders.h"
#include "hotspot/classes/fields.h"
#include "hotspot/layout/class_size_layout.h"

#define MOST_OFFSETS (1U << 20)

typedef ARRAY_OF(uint32_t) offset_list;

static bool add_offset(offset_list *offsets, uint64_t offset, uint64_t instance_size) {
    uint32_t *added = offset >= WORD && offset < instance_size && offsets->count < MOST_OFFSETS
                          ? ARRAY_PUSH(offsets)
                          : NULL;
    if (added)
        *added = (uint32_t)offset;
    return added;
}

static bool add_mapped_offsets(struct heap_walk *walk, uint64_t klass, uint64_t size,
                               offset_list *offsets) {
    struct view *view = walk->view;
    struct range blocks = class_oop_maps(view->layout, &view->memory, klass);
    if (class_tail_layout_of(view->layout)->missing || range_size(blocks) > MOST_OFFSETS)
        return false;
    for (uint64_t at = blocks.begin; at < blocks.end; at += WORD) {
        uint32_t block[2];
        if (!memory_read(&view->memory, at, block, sizeof block) || block[0] % walk->coding.size)
            return false;
        for (uint64_t i = 0; i < block[1]; i++)
            if (!add_offset(offsets, block[0] + i * walk->coding.size, size))
                return false;
    }
    return true;
}

/* The collector treats these apart, so the maps lack some of them. */
static bool add_reference_fields(struct view *view, uint64_t klass, uint64_t size,
                                 offset_list *offsets, struct reference_map *map) {
    static const char *const NAMES[] = {"referent", "next", "discovered"};
    uint64_t base = class_ancestor_named(view, klass, "java/lang/ref/Reference");
    map->is_soft = base && class_ancestor_named(view, klass, "java/lang/ref/SoftReference");
    for (size_t i = 0; base && i < COUNT_OF(NAMES); i++) {
        uint32_t offset = class_field(view, base, NAMES[i]).offset;
        size_t known = 0;
        while (known < offsets->count && offsets->items[known] != offset)
            known++;
        if (known == offsets->count && !add_offset(offsets, offset, size))
            return false;
        map->referent = map->referent ?: offset;
    }
    return true;
}

static const struct reference_map *read_map(struct heap_walk *walk,
                                            const struct class_shape *shape) {
    struct view *view = walk->view;
    uint64_t klass = shape->klass, size = class_instance_size(view, klass);
    bool is_array = class_is_array(view, klass);
    struct reference_map head = {
        .kind = is_array ? (shape->holds_no_references ? HOLDS_FIELDS : HOLDS_ELEMENTS)
                : shape->bits_per_unit ? HOLDS_FRAMES
                : shape->count_offset  ? HOLDS_STATICS
                                       : HOLDS_FIELDS};
    offset_list offsets = {0};
    head.is_damaged = !is_array && !(add_mapped_offsets(walk, klass, size, &offsets) &&
                                     add_reference_fields(view, klass, size, &offsets, &head));
    head.loader_data = loader_data_offset(view, klass);
    head.count = (uint32_t)offsets.count;
    struct reference_map *map =
        arena_alloc(&walk->shapes.arena, sizeof *map + head.count * sizeof(uint32_t));
    if (map)
        *map = head;
    for (size_t i = 0; map && i < offsets.count; i++)
        map->offsets[i] = offsets.items[i];
    free(offsets.items);
    return map;
}

const struct reference_map *reference_map_of(struct heap_walk *walk,
                                             const struct class_shape *shape) {
    if (!shape->references) {
        pthread_mutex_lock(&walk->lock);
        ((struct class_shape *)shape)->references = shape->references ?: read_map(walk, shape);
        pthread_mutex_unlock(&walk->lock);
    }
    return shape->references;
}
