#include "hotspot/classes/loader_metaspace.h"

#include "base/chain.h"
#include "hotspot/layout/class_layout.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"

#define MAX_CHUNKS 1000000
#define MAX_CHUNK_WORDS (16 * MIB / WORD) /* a root chunk, in chunklevel.hpp */
#define MAX_SPACE_WORDS ((uint64_t)1 << 34)

// clang-format off
#define HOLDER_FIELDS(X) \
    X(is_hidden, OPTIONAL, "ClassLoaderData::_has_class_mirror_holder")
// clang-format on

LAYOUT_PART(mirror_holder_layout, HOLDER_FIELDS)

/* metachunk.hpp, from JDK 16. */
struct metachunk {
    uint64_t base, used, committed, level_and_state, node, previous, next;
};

static uint64_t word_in(struct view *view, uint64_t structure, unsigned index) {
    return memory_pointer(&view->memory, structure + index * WORD);
}

static bool add_chunks(struct view *view, uint64_t first, struct loader_space *space) {
    struct chain chain = {0};
    struct metachunk chunk;
    for (uint64_t at = first; at; at = chunk.next) {
        if (!chain_goes_on(&chain, at, MAX_CHUNKS) ||
            !memory_read(&view->memory, at, &chunk, sizeof chunk) || !chunk.base ||
            chunk.base % KIB || chunk.used > chunk.committed || chunk.committed > MAX_CHUNK_WORDS)
            return false;
        space->used += chunk.used * WORD;
        space->committed += chunk.committed * WORD;
    }
    return true;
}

static bool add_counters(struct view *view, const struct metaspace_shape *shape, uint64_t manager,
                         struct loader_space *space) {
    uint64_t used = word_in(view, manager, shape->used),
             capacity = word_in(view, manager, shape->capacity);
    space->used += used * WORD;
    space->committed += capacity * WORD;
    return used < MAX_SPACE_WORDS && capacity < MAX_SPACE_WORDS;
}

bool loader_space_read(struct view *view, const struct metaspace_shape *shape, uint64_t loader_data,
                       struct loader_space *space) {
    uint64_t metaspace = memory_pointer(&view->memory, loader_data + shape->in_loader);
    uint64_t lock = word_in(view, loader_data + shape->in_loader, 1);
    *space = (struct loader_space){0};
    for (unsigned i = 0; metaspace && i < 2; i++) {
        uint64_t part = word_in(view, metaspace, shape->first_space + i);
        if (part && !(shape->chunks ? add_chunks(view, word_in(view, part, shape->chunks), space)
                                    : word_in(view, part, 0) == lock &&
                                          add_counters(view, shape, part, space)))
            return false;
    }
    return true;
}

uint64_t boot_loader_data(struct view *view) {
    const typeof(view->layout->field) *field = &view->layout->field;
    return view_pointer(view, view_pointer(view, 0, field->object_class), field->class_loader_data);
}

/* The boot loader always has some metaspace, so the shape is the first that finds it. */
struct metaspace_shape metaspace_shape_of(struct view *view) {
    static const struct metaspace_shape SHAPES[] = {
        {.first_space = 2, .chunks = 3}, /* classLoaderMetaspace.hpp and metaspaceArena.hpp */
        {.first_space = 2, .chunks = 2}, /* while an arena had no lock and no alignment */
        {.first_space = 3, .chunks = 4}, /* a debug build's objects begin with a vtable */
        {.first_space = 0, .used = 7, .capacity = 8}, /* JDK 8's metaspace.cpp */
        {.first_space = 2, .used = 6, .capacity = 5}, /* JDK 11's spaceManager.hpp */
    };
    struct vm_field loader = constants_layout_of(view->layout)->loader;
    for (size_t i = 0; loader.size && i < COUNT_OF(SHAPES); i++) {
        struct metaspace_shape shape = SHAPES[i];
        struct loader_space space;
        shape.in_loader = loader.place + (loader.is_handle ? WORD : 2 * WORD);
        shape.is_known = loader_space_read(view, &shape, boot_loader_data(view), &space) &&
                         space.used && space.used <= space.committed;
        if (shape.is_known)
            return shape;
    }
    return (struct metaspace_shape){0};
}

uint64_t loader_data_class(struct view *view, uint64_t loader_data) {
    struct vm_field loader = constants_layout_of(view->layout)->loader;
    /* _class_loader_klass follows _next, or from JDK 21 _unloading_next (classLoaderData.hpp). */
    for (unsigned i = 1; loader.is_handle && i <= 2; i++) {
        uint64_t klass = word_in(view, loader_data + loader_layout_of(view->layout)->next.place, i);
        if (klass && is_class(view, klass))
            return klass;
    }
    uint64_t object = object_in_root(view, loader_data, loader);
    return object ? object_class(view, object) : 0;
}

bool loader_data_is_hidden(struct view *view, uint64_t loader_data) {
    return view_pointer(view, loader_data, mirror_holder_layout_of(view->layout)->is_hidden);
}
