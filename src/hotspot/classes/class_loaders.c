#include "hotspot/classes/class_loaders.h"

#include "hotspot/classes/loaded_classes.h"
#include "hotspot/layout/root_layout.h"
#include "hotspot/objects/objects.h"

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

/* CLASSLOADER_INJECTED_FIELDS in javaClasses.hpp. */
uint32_t loader_data_offset(struct view *view, uint64_t klass) {
    uint64_t base = class_ancestor_named(view, klass, "java/lang/ClassLoader");
    return base ? class_injected_field(view, base, 0).offset : 0;
}

bool is_builtin_loader(const char *class_name) {
    return starts_with(class_name, "jdk/internal/loader/ClassLoaders$") ||
           starts_with(class_name, "sun/misc/Launcher$");
}

bool class_is_permanent(struct view *view, uint64_t klass) {
    uint64_t loader = class_loader_object(view, klass);
    const char *name = loader ? class_name(view, object_class(view, loader)) ?: "" : NULL;
    return (!name || is_builtin_loader(name)) && !class_is_transient(view, klass);
}
