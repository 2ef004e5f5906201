#include "hotspot/view.h"

#include "base/text.h"
#include "hotspot/code/code_cache.h"

void view_init(struct view *view, struct jvm *jvm) {
    *view = (struct view){jvm, jvm->target->arch, &jvm->layout, .arena = &view->own_arena};
    memory_init(&view->memory, jvm->target);
}

void jvm_advance(struct view *view) {
    memory_forget(&view->memory);
    while (view->consulted.count)
        view->consulted.items[--view->consulted.count]->is_consulted = false;
}

void jvm_forget_methods(struct view *view) {
    address_map_clear(&view->methods);
    address_map_clear(&view->symbols);
    address_map_clear(&view->fields);
}

static void forget(struct view *view) {
    memory_forget(&view->memory);
    address_map_clear(&view->blobs);
    jvm_forget_methods(view);
    view->consulted.count = view->stubs.count = view->class_count = 0;
    view->classes = NULL;
    address_map_clear(&view->monitors);
    view->stubs_listed = view->monitors_listed = view->is_collecting = false;
}

void jvm_refresh(struct view *view) {
    arena_clear(view->arena);
    jvm_refresh_keeping_results(view);
}

void jvm_refresh_keeping_results(struct view *view) {
    forget(view);
    /* A JVM that was starting may have generated more of its interpreter since. */
    uint64_t interpreter_end = view->jvm->interpreter.end;
    code_cache_locate(view);
    if (view->jvm->interpreter.end != interpreter_end)
        view->jvm->codelets.count = 0;
}

void view_deinit(struct view *view) {
    forget(view);
    arena_clear(view->arena);
    free(view->consulted.items);
    free(view->stubs.items);
}

const char *view_string(struct view *view, uint64_t address, struct arena *arena) {
    char text[1024];
    return memory_string(&view->memory, address, text, sizeof text)
               ? text_from_utf8(arena, text, strlen(text))
               : NULL;
}
