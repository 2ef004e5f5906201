#include "heap/class_holdings.h"

#include "hotspot/loaded_classes.h"
#include "hotspot/objects.h"
#include "vm/class_size_layout.h"
#include "vm/root_layout.h"

#define MAX_CHUNKS 1000000

uint64_t class_constants_object(struct jvm *jvm, uint64_t klass) {
    const struct constants_layout *layout = constants_layout_of(&jvm->layout);
    uint64_t pool = jvm_pointer(jvm, klass, jvm->layout.field.class_pool);
    uint64_t handle = layout->in_pool.size ? jvm_pointer(jvm, pool, layout->in_pool)
                                           : jvm_pointer(jvm, jvm_pointer(jvm, pool, layout->cache),
                                                         layout->in_cache);
    return handle ? object_in_handle(jvm, handle) : 0;
}

uint64_t class_loader_object(struct jvm *jvm, uint64_t klass) {
    return object_at(jvm, class_mirror(jvm, klass), "classLoader");
}

uint32_t loader_data_offset(struct jvm *jvm, uint64_t klass) {
    uint64_t base = class_ancestor_named(jvm, klass, "java/lang/ClassLoader");
    return base ? class_injected_field(jvm, base, 0) : 0;
}

bool class_is_permanent(struct jvm *jvm, uint64_t klass) {
    uint64_t loader = class_loader_object(jvm, klass);
    const char *name = loader ? class_name(jvm, object_class(jvm, loader)) ?: "" : NULL;
    return (!name || starts_with(name, "jdk/internal/loader/ClassLoaders$") ||
            starts_with(name, "sun/misc/Launcher$")) &&
           !class_is_transient(jvm, klass);
}

void visit_class_holdings(struct jvm *jvm, uint64_t klass, holding_visitor *visit, void *context) {
    uint64_t constants = class_constants_object(jvm, klass);
    struct class_members others =
        class_members(jvm, klass, class_tail_layout_of(&jvm->layout)->secondary_supers);
    bool goes_on = !constants || visit(context, constants);
    for (uint64_t i = 0; goes_on && i <= others.count; i++) {
        uint64_t super = i < others.count ? class_member(jvm, others, i)
                                          : jvm_pointer(jvm, klass, jvm->layout.field.class_super);
        uint64_t mirror = super && super != klass ? class_mirror(jvm, super) : 0;
        goes_on = !mirror || visit(context, mirror);
    }
}

static bool visit_word(struct jvm *jvm, uint64_t word, holding_visitor *visit, void *context) {
    bool is_object = !is_null_reference(jvm, word) && may_be_reference(jvm, word);
    uint64_t object = is_object ? object_now(jvm, word) : 0;
    return !object || visit(context, object);
}

bool visit_loader_holdings(struct jvm *jvm, uint64_t loader_data, holding_visitor *visit,
                           void *context) {
    struct loader_holdings places = loader_holdings_of(&jvm->layout);
    bool goes_on =
        visit_word(jvm, jvm_pointer(jvm, loader_data, places.dependencies), visit, context);
    struct handle_chunk chunk = {.next = jvm_pointer(jvm, loader_data, places.handles)};
    for (size_t count = 0; goes_on && chunk.next; count++) {
        if (count == MAX_CHUNKS || !memory_read(&jvm->memory, chunk.next, &chunk, sizeof chunk) ||
            chunk.used > COUNT_OF(chunk.slots))
            return false;
        for (size_t i = 0; goes_on && i < chunk.used; i++)
            goes_on = visit_word(jvm, chunk.slots[i], visit, context);
    }
    return true;
}
