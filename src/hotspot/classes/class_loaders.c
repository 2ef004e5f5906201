#include "hotspot/classes/class_loaders.h"

#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/class_size_layout.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"

#define MAX_CHUNKS 1000000

uint64_t class_constants_object(struct view *view, uint64_t klass) {
    const struct constants_layout *layout = constants_layout_of(view->layout);
    uint64_t pool = view_pointer(view, klass, view->layout->field.class_pool);
    uint64_t handle =
        layout->in_pool.size
            ? view_pointer(view, pool, layout->in_pool)
            : view_pointer(view, view_pointer(view, pool, layout->cache), layout->in_cache);
    return handle ? object_in_handle(view, handle) : 0;
}

uint64_t class_loader_object(struct view *view, uint64_t klass) {
    return object_at(view, class_mirror(view, klass), "classLoader");
}

uint32_t loader_data_offset(struct view *view, uint64_t klass) {
    uint64_t base = class_ancestor_named(view, klass, "java/lang/ClassLoader");
    return base ? class_injected_field(view, base, 0) : 0;
}

bool class_is_permanent(struct view *view, uint64_t klass) {
    uint64_t loader = class_loader_object(view, klass);
    const char *name = loader ? class_name(view, object_class(view, loader)) ?: "" : NULL;
    return (!name || starts_with(name, "jdk/internal/loader/ClassLoaders$") ||
            starts_with(name, "sun/misc/Launcher$")) &&
           !class_is_transient(view, klass);
}

void visit_class_holdings(struct view *view, uint64_t klass, holding_visitor *visit,
                          void *context) {
    uint64_t constants = class_constants_object(view, klass);
    struct class_members others =
        class_members(view, klass, class_tail_layout_of(view->layout)->secondary_supers);
    bool goes_on = !constants || visit(context, constants);
    for (uint64_t i = 0; goes_on && i <= others.count; i++) {
        uint64_t super = i < others.count
                             ? class_member(view, others, i)
                             : view_pointer(view, klass, view->layout->field.class_super);
        uint64_t mirror = super && super != klass ? class_mirror(view, super) : 0;
        goes_on = !mirror || visit(context, mirror);
    }
}

static bool visit_word(struct view *view, uint64_t word, holding_visitor *visit, void *context) {
    bool is_object = !is_null_reference(view, word) && may_be_reference(view, word);
    uint64_t object = is_object ? object_now(view, word) : 0;
    return !object || visit(context, object);
}

bool visit_loader_handles(struct view *view, uint64_t loader_data, holding_visitor *visit,
                          void *context) {
    struct loader_handles places = loader_handles_of(view->layout);
    bool goes_on =
        visit_word(view, view_pointer(view, loader_data, places.dependencies), visit, context);
    struct handle_chunk chunk = {.next = view_pointer(view, loader_data, places.handles)};
    for (size_t count = 0; goes_on && chunk.next; count++) {
        if (count == MAX_CHUNKS || !memory_read(&view->memory, chunk.next, &chunk, sizeof chunk) ||
            chunk.used > COUNT_OF(chunk.slots))
            return false;
        for (size_t i = 0; goes_on && i < chunk.used; i++)
            goes_on = visit_word(view, chunk.slots[i], visit, context);
    }
    return true;
}
