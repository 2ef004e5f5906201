#include "graph/jvm/edges.h"

#include "base/chain.h"
#include "graph/jvm/roots.h"
#include "graph/jvm/stale_colours.h"
#include "hotspot/classes/class_loaders.h"
#include "hotspot/layout/class_layout.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/values.h"

#define MAX_REFERENCE_FIELDS (1U << 20)
#define MAX_HANDLE_CHUNKS 1000000
#define MAX_CLASSES_OF_LOADER 4000000
#define EDGES_PER_BATCH 256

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

struct map_reader {
    struct view *view;
    uint64_t klass, instance_size, slot_size;
    ARRAY_OF(struct reference_field) fields;
};

static bool add_field(struct map_reader *reader, uint64_t offset) {
    struct reference_field field = {(uint32_t)offset, STRENGTH_STRONG};
    return offset >= WORD && offset + reader->slot_size <= reader->instance_size &&
           reader->fields.count < MAX_REFERENCE_FIELDS && ARRAY_APPEND(&reader->fields, &field, 1);
}

static bool add_oop_maps(struct map_reader *reader) {
    struct view *view = reader->view;
    struct range blocks = class_oop_maps(view->layout, &view->memory, reader->klass);
    if (class_tail_layout_of(view->layout)->missing || range_size(blocks) > MAX_REFERENCE_FIELDS)
        return false;
    for (uint64_t at = blocks.begin; at < blocks.end; at += WORD) {
        uint32_t block[2];
        if (!memory_read(&view->memory, at, block, sizeof block) || block[0] % reader->slot_size)
            return false;
        for (uint64_t i = 0; i < block[1]; i++)
            if (!add_field(reader, block[0] + i * reader->slot_size))
                return false;
    }
    return true;
}

static bool extends(void *context, const char *name) {
    const struct map_reader *reader = context;
    return class_ancestor_named(reader->view, reader->klass, name);
}

/* The collector treats these apart, so the oop maps lack some of them. */
static bool add_fields_of_reference(struct map_reader *reader) {
    static const char *const NAMES[] = {"referent", "next", "discovered"};
    uint64_t base = class_ancestor_named(reader->view, reader->klass, REFERENCE_CLASS);
    for (size_t i = 0; base && i < COUNT_OF(NAMES); i++) {
        uint32_t offset = class_field(reader->view, base, NAMES[i]).offset;
        size_t known = 0;
        while (known < reader->fields.count && reader->fields.items[known].offset != offset)
            known++;
        if (known == reader->fields.count && !add_field(reader, offset))
            return false;
        reader->fields.items[known].strength = reference_field_strength(NAMES[i], extends, reader);
    }
    return true;
}

__attribute__((noinline)) static const struct edge_map *
read_edge_map(struct heap_walk *walk, const struct class_shape *shape) {
    struct view *view = walk->view;
    uint64_t klass = shape->klass;
    struct map_reader reader = {
        view, klass, class_instance_size(view, klass), walk->coding.size, {0}};
    struct edge_map head = {.mirror = heap_map_address(&walk->map, class_mirror(view, klass)),
                            .loader_data_offset = loader_data_offset(view, klass)};
    if (class_is_array(view, klass)) {
        head.kind = shape->holds_no_references ? HOLDER_PLAIN : HOLDER_ARRAY;
        head.first_slot = shape->fixed;
        head.count_offset = shape->count_offset;
    } else {
        head.kind = shape->bits_per_unit      ? HOLDER_CHUNK
                    : shape->count_offset     ? HOLDER_MIRROR
                    : head.loader_data_offset ? HOLDER_LOADER
                                              : HOLDER_PLAIN;
        head.first_slot = reader.instance_size;
        head.count_offset =
            view_pointer(view, 0, class_tail_layout_of(view->layout)->static_count_offset);
        head.is_damaged = !add_oop_maps(&reader) || !add_fields_of_reference(&reader);
    }
    head.count = reader.fields.count;
    for (size_t i = 0; i < head.count; i++)
        head.weakest = MAX(head.weakest, reader.fields.items[i].strength);
    head.is_simple = head.kind == HOLDER_PLAIN && !head.is_damaged && head.count < EDGES_PER_BATCH;
    AUTO_FREE struct reference_field *fields = reader.fields.items;
    struct edge_map *map =
        arena_alloc(&walk->classes.arena, sizeof *map + head.count * sizeof *fields);
    if (map)
        *map = head;
    for (size_t i = 0; map && i < head.count; i++)
        map->fields[i] = fields[i];
    return map;
}

static inline const struct edge_map *edge_map_of(struct heap_walk *walk,
                                                 const struct graph_object *object) {
    static const struct edge_map UNKNOWN = {.is_damaged = true};
    struct heap_class *class = (struct heap_class *)heap_class_of(object);
    if (!class->edges) {
        pthread_mutex_lock(&walk->lock);
        class->edges = class->edges ?: read_edge_map(walk, &class->shape) ?: &UNKNOWN;
        pthread_mutex_unlock(&walk->lock);
    }
    return class->edges;
}

struct edge_reader {
    struct heap_walk *walk;
    struct heap_walker *walker;
    const struct graph_object *object;
    edge_visitor *visit;
    void *context;
    size_t count;
    struct edge *batch;
};

static inline void flush(struct edge_reader *reader) {
    reader->visit(reader->context, reader->batch, reader->count);
    reader->count = 0;
}

static inline void add_edge(struct edge_reader *reader, struct edge edge) {
    if (reader->count == EDGES_PER_BATCH)
        flush(reader);
    /* Field by field, as a copy of the whole would wait for the stores that have just made it. */
    struct edge *slot = &reader->batch[reader->count];
    reader->count += edge.target != 0;
    slot->target = edge.target;
    slot->offset = edge.offset;
    slot->kind = edge.kind;
    slot->strength = edge.strength;
}

static void add_lost_edge(struct edge_reader *reader) {
    add_edge(reader, (struct edge){.target = LOST_OBJECT});
}

static inline const uint8_t *bytes_at(struct edge_reader *reader, uint64_t offset, uint64_t size) {
    const struct graph_object *object = reader->object;
    const uint8_t *bytes = offset + size > object->size ? NULL
                           : object->bytes
                               ? object->bytes + offset
                               : heap_bytes(reader->walker, object->address + offset, size);
    if (!bytes)
        add_lost_edge(reader);
    return bytes;
}

/* The elements of an array, or the static fields in a mirror. */
static void add_counted_slots(struct edge_reader *reader, const struct edge_map *map) {
    enum edge_kind kind = map->kind == HOLDER_ARRAY ? EDGE_ELEMENT : EDGE_STATIC;
    uint64_t size = reader->walk->coding.size, offset = map->first_slot;
    uint32_t count = 0;
    const uint8_t *slot = bytes_at(reader, map->count_offset, sizeof count);
    if (slot)
        memcpy(&count, slot, sizeof count);
    for (uint32_t part; count; count -= part) {
        part = MIN(count, WINDOW_BYTES / WORD);
        if (!(slot = bytes_at(reader, offset, part * size)))
            return;
        for (uint32_t i = 0; i < part; i++, slot += size, offset += size)
            add_edge(reader, (struct edge){reference_in(reader->walk, slot), offset, .kind = kind});
    }
}

static void add_slots(struct edge_reader *reader, const struct edge_map *map) {
    for (size_t i = 0; i < map->count; i++) {
        struct reference_field field = map->fields[i];
        const uint8_t *slot = bytes_at(reader, field.offset, reader->walk->coding.size);
        if (slot)
            add_edge(reader, (struct edge){reference_in(reader->walk, slot), field.offset,
                                           EDGE_FIELD, field.strength});
    }
    if (map->kind == HOLDER_ARRAY || map->kind == HOLDER_MIRROR)
        add_counted_slots(reader, map);
    if (map->is_damaged)
        add_lost_edge(reader);
}

void visit_class_metadata(struct view *view, uint64_t klass, target_visitor *visit, void *context) {
    struct class_members supertypes =
        class_members(view, klass, class_tail_layout_of(view->layout)->secondary_supers);
    visit(context, class_constants_object(view, klass));
    for (uint64_t i = 0; i <= supertypes.count; i++) {
        uint64_t super = i < supertypes.count
                             ? class_member(view, supertypes, i)
                             : view_pointer(view, klass, view->layout->field.class_super);
        if (super && super != klass)
            visit(context, class_mirror(view, super));
    }
}

static uint64_t object_in_word(struct view *view, uint64_t word) {
    return !is_null_reference(view, word) && may_be_reference(view, word) ? object_now(view, word)
                                                                          : 0;
}

bool visit_loader_metadata(struct view *view, uint64_t loader_data, target_visitor *visit,
                           void *context) {
    struct loader_handles places = loader_handles_of(view->layout);
    visit(context, object_in_word(view, view_pointer(view, loader_data, places.dependencies)));
    struct handle_chunk chunk = {.next = view_pointer(view, loader_data, places.handles)};
    for (struct chain chain = {0}; chunk.next;) {
        if (!chain_goes_on(&chain, chunk.next, MAX_HANDLE_CHUNKS) ||
            !memory_read(&view->memory, chunk.next, &chunk, sizeof chunk) ||
            chunk.used > COUNT_OF(chunk.slots))
            return false;
        for (size_t i = 0; i < chunk.used; i++)
            visit(context, object_in_word(view, chunk.slots[i]));
    }
    return true;
}

static void add_metadata_edge(void *context, uint64_t object) {
    struct edge_reader *reader = context;
    add_edge(reader,
             (struct edge){heap_map_address(&reader->walk->map, object), .kind = EDGE_METADATA});
}

/* Through JDK 9 a loader has no handles for its classes, and its own list lacks the arrays. */
static void add_array_classes(struct edge_reader *reader, uint64_t loader_data) {
    struct view *view = reader->walk->view;
    struct class_links links = class_links_of(view->layout);
    struct chain chain = {0};
    for (uint64_t klass = view_pointer(view, loader_data, links.first);
         klass && chain_goes_on(&chain, klass, MAX_CLASSES_OF_LOADER);
         klass = view_pointer(view, klass, links.next))
        if (class_is_array(view, klass))
            add_metadata_edge(reader, class_mirror(view, klass));
}

static bool add_frame_edge(void *context, const struct graph_root *root) {
    add_edge(context, (struct edge){root->object, .kind = EDGE_FRAME});
    return true;
}

/* Those that only the VM's records tell of. False if some cannot be read. */
static bool add_hidden_edges(struct edge_reader *reader, const struct edge_map *map) {
    struct view *view = reader->walk->view;
    uint64_t object = reader->object->address;
    if (map->kind == HOLDER_MIRROR) {
        uint64_t klass = class_of_mirror(view, object);
        if (is_class(view, klass) && !class_is_array(view, klass))
            visit_class_metadata(view, klass, add_metadata_edge, reader);
        return true;
    }
    if (map->kind == HOLDER_LOADER) {
        uint64_t data = memory_pointer(&view->memory, object + map->loader_data_offset);
        if (data && !view->layout->field.class_mirror.is_handle)
            add_array_classes(reader, data);
        return !data || visit_loader_metadata(view, data, add_metadata_edge, reader);
    }
    struct arena arena = {0};
    struct frozen_stack frozen = frozen_chunk_read(view, object, &arena);
    bool is_whole = visit_frozen_roots(reader->walk, &frozen, 0, add_frame_edge, reader);
    arena_clear(&arena);
    return is_whole;
}

void visit_slot_edges(struct heap_walker *walker, const struct graph_object *object,
                      edge_visitor *visit, void *context) {
    struct edge batch[EDGES_PER_BATCH];
    struct edge_reader reader = {walker->walk, walker, object, visit, context, 0, batch};
    add_slots(&reader, edge_map_of(reader.walk, object));
    flush(&reader);
}

void visit_object_edges(struct heap_walker *walker, const struct graph_object *object,
                        edge_visitor *visit, void *context) {
    struct edge batch[EDGES_PER_BATCH];
    struct heap_walk *walk = walker->walk;
    const struct edge_map *map = edge_map_of(walk, object);
    struct edge to_class = {map->mirror, .kind = EDGE_CLASS};
    if (map->is_simple && object->bytes) { /* nearly all objects, so it is worth its own loop */
        struct edge *end = batch;
        for (const struct reference_field *field = map->fields; field < map->fields + map->count;
             field++) {
            uint64_t target = reference_in(walk, object->bytes + field->offset);
            if (target)
                *end++ = (struct edge){target, field->offset, EDGE_FIELD, field->strength};
        }
        *end = to_class;
        visit(context, batch, (size_t)(end - batch) + (map->mirror != 0));
        return;
    }
    struct edge_reader reader = {walk, walker, object, visit, context, 0, batch};
    add_slots(&reader, map);
    if (map->kind >= HOLDER_MIRROR) {
        pthread_mutex_lock(&walk->lock);
        if (!add_hidden_edges(&reader, map))
            add_lost_edge(&reader);
        pthread_mutex_unlock(&walk->lock);
    }
    add_edge(&reader, to_class);
    flush(&reader);
}

static const char *field_at(struct view *view, uint64_t klass, uint64_t offset, bool is_static) {
    for (struct lineage up = lineage_of(view, klass); up.klass; lineage_climb(&up)) {
        struct field_reader reader = fields_open(view, up.klass);
        for (struct field_record field; fields_next(&reader, &field);)
            if (field.offset == offset && !field.is_injected &&
                !(field.access_flags & ACCESS_STATIC) == !is_static)
                return arena_printf(view->arena, "%s.%s", class_java_name(view, up.klass) ?: "?",
                                    field_name(&reader, &field) ?: "?");
        if (is_static)
            break;
    }
    return NULL;
}

static const char *instance_field_at(struct heap_walk *walk, uint64_t klass, uint64_t offset) {
    if (offset > UINT16_MAX)
        return field_at(walk->view, klass, offset, false);
    uint64_t key = klass ^ offset << 48;
    const char *name = address_map_get(&walk->field_names, key);
    if (!name)
        address_map_put(&walk->field_names, key,
                        name = field_at(walk->view, klass, offset, false) ?: "");
    return *name ? name : NULL;
}

struct object_link describe_jvm_edge(struct heap_walk *walk, uint64_t holder, struct edge edge) {
    struct view *view = walk->view;
    uint64_t klass = object_class(view, holder);
    struct object_link link = {reference_value(view, holder), edge.kind, .strength = edge.strength};
    if (edge.kind == EDGE_ELEMENT)
        link.index = (edge.offset - array_header_size(view, klass)) / walk->coding.size;
    else if (edge.kind == EDGE_STATIC)
        link.field = field_at(view, class_of_mirror(view, holder), edge.offset, true);
    else if (edge.kind == EDGE_FIELD)
        link.field = instance_field_at(walk, klass, edge.offset);
    return link;
}
