#include "graph/jvm/heap_walk.h"

#include "hotspot/classes/class_loaders.h"
#include "hotspot/gc/zgc_pointers.h"
#include "hotspot/layout/class_layout.h"
#include "hotspot/layout/heap_layout.h"
#include "hotspot/objects/objects.h"

#define MAX_CACHED_CLASSES 1000000
#define MAX_LOADERS 1000000

static struct reference_coding reference_coding_of(struct heap_walk *walk) {
    struct view *view = walk->view;
    const struct layout *layout = view->layout;
    if (uses_zgc(view)) {
        struct zgc_colour good = zgc_good_colour(view);
        return (struct reference_coding){WORD, good.shift, good.mask, good.bits,
                                         .null_shift = null_colour_bits(view)};
    }
    /* With an empty mask, no bits pass a test for 1. */
    struct reference_coding coding = {.size = WORD,
                                      .test_bits = heap_map_has(&walk->map, EXTENT_MOVING)};
    if (layout->compressed_oops) {
        coding.size = sizeof(uint32_t);
        coding.shift = view_pointer(view, 0, layout->field.oop_shift) & 31;
        coding.base = view_pointer(view, 0, layout->field.oop_base);
    }
    return coding;
}

bool heap_walk_begin(struct heap_walk *walk, struct view *view, struct error *error) {
    const struct layout *layout = view->layout;
    *walk = (struct heap_walk){.view = view,
                               .alignment = object_alignment(layout, &view->memory),
                               .lock = PTHREAD_MUTEX_INITIALIZER};
    if (layout->compressed_classes) {
        walk->class_base = view_pointer(view, 0, layout->field.klass_base);
        walk->class_shift = view_pointer(view, 0, layout->field.klass_shift) & 31;
    }
    walk->mirror_class_offset = view_pointer(view, 0, layout->field.mirror_class_offset);
    walk->next_loader = view_pointer(view, 0, loader_layout_of(view->layout)->first);
    if (!heap_map_read(view, &walk->map, error))
        return false;
    walk->coding = reference_coding_of(walk);
    return !uses_zgc(view) ||
           (walk->recent_routes = calloc(RECENT_ROUTES, sizeof *walk->recent_routes)) ||
           error_no_memory(error);
}

void heap_walk_end(struct heap_walk *walk) {
    heap_map_clear(&walk->map);
    address_map_clear(&walk->loaders);
    address_map_clear(&walk->classes);
    address_map_clear(&walk->routes);
    address_map_clear(&walk->field_names);
    free(walk->recent_routes);
    walk->recent_routes = NULL;
}

static bool is_live_loader(struct heap_walk *walk, uint64_t loader) {
    struct vm_field next = loader_layout_of(walk->view->layout)->next;
    for (size_t i = 0; i < MAX_LOADERS && walk->next_loader &&
                       !address_map_get(&walk->loaders, walk->next_loader);
         i++) {
        address_map_put(&walk->loaders, walk->next_loader, walk);
        walk->next_loader =
            memory_pointer_once(&walk->view->memory, walk->next_loader + next.place);
    }
    return address_map_get(&walk->loaders, loader);
}

/* The JDK's own are the last of a list that may be long, so their objects vouch for them. */
static bool is_permanent_loader(struct heap_walk *walk, uint64_t klass, uint64_t loader) {
    struct view *view = walk->view;
    if (loader != walk->permanent_loader && class_is_permanent(view, klass)) {
        uint64_t object = class_loader_object(view, klass);
        uint32_t offset = loader_data_offset(view, object_class(view, object));
        if (offset && memory_pointer(&view->memory, object + offset) == loader)
            walk->permanent_loader = loader;
    }
    return loader && loader == walk->permanent_loader;
}

/* What is left of an unloaded class can still look like one, but its name may be another's. */
static bool is_unloaded(struct heap_walk *walk, uint64_t klass) {
    struct view *view = walk->view;
    const typeof(view->layout->field) *field = &view->layout->field;
    if (walk->loaded_classes && address_map_get(walk->loaded_classes, klass))
        return false;
    uint64_t loader = view_pointer(view, klass, field->class_loader_data);
    uint64_t boot_class = view_pointer(view, 0, field->object_class);
    if (loader == view_pointer(view, boot_class, field->class_loader_data) ||
        loader_layout_of(view->layout)->missing || view->memory.target->is_truncated)
        return false;
    return class_of_mirror(view, class_mirror(view, klass)) != klass ||
           !(is_permanent_loader(walk, klass, loader) || is_live_loader(walk, loader));
}

const struct heap_class *heap_walk_add_class(struct heap_walk *walk, uint64_t code) {
    struct heap_class class = {0};
    uint64_t klass = walk->class_base + (code << walk->class_shift);
    bool is_real = class_shape_read(walk->view, klass, &class.shape);
    /* Half of the room is kept for real ones. */
    if (walk->code_count >= MAX_CACHED_CLASSES / (is_real ? 1 : 2))
        return NULL;
    if (is_real) {
        class.base =
            (struct graph_class){klass, class_name(walk->view, klass), walk->class_count++};
        class.is_unloaded = is_unloaded(walk, klass);
    }
    walk->code_count++;
    const struct heap_class *kept = arena_copy(&walk->classes.arena, &class, sizeof class);
    return kept && address_map_put(&walk->classes, code, kept) ? kept : NULL;
}
