#include "hotspot/view.h"

#include "base/text.h"
#include "hotspot/code/code_cache.h"

static void begin(struct view *view, struct jvm *jvm, struct arena *arena,
                  struct decoded *decoded) {
    *view = (struct view){jvm,
                          jvm->target->arch,
                          &jvm->layout,
                          arena,
                          .memory.target = jvm->target,
                          .decoded = decoded};
    view->number = ++decoded->views;
}

void view_open(struct view *view, struct jvm *jvm, struct arena *arena) {
    begin(view, jvm, arena ?: &view->own_arena, &view->own_decoded);
    code_cache_locate(jvm);
}

void view_open_later(struct view *view, const struct view *earlier) {
    begin(view, earlier->jvm, earlier->arena, earlier->decoded);
}

void decoded_drop_methods(struct decoded *decoded) {
    address_map_clear(&decoded->methods);
    address_map_clear(&decoded->symbols);
    address_map_clear(&decoded->fields);
    address_map_clear(&decoded->interpreted_sites);
    address_map_clear(&decoded->variables);
}

void view_close(struct view *view) {
    memory_deinit(&view->memory);
    free(view->consulted.items);
    address_map_clear(&view->monitors);
    decoded_drop_methods(&view->own_decoded);
    address_map_clear(&view->own_decoded.blobs);
    address_map_clear(&view->own_decoded.compiled_sites);
    free(view->own_decoded.stubs.items);
    arena_clear(&view->own_arena);
    *view = (struct view){0};
}

const char *view_string(struct view *view, uint64_t address, struct arena *arena) {
    char text[1024];
    return memory_string(&view->memory, address, text, sizeof text)
               ? text_from_utf8(arena, text, strlen(text))
               : NULL;
}
