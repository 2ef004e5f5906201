#include "analysis/code/code_map.h"

#include "hotspot/code/nmethods.h"
#include "hotspot/code/stubs.h"
#include "session/request.h"

/* Few enough for their pages to be kept and recent, and enough to share those of their classes. */
#define BLOBS_AT_ONCE 4096

static bool add(code_map *map, struct mapped_code code) {
    struct mapped_code *slot = range_size(code.range) ? ARRAY_PUSH(map) : NULL;
    if (slot)
        *slot = code;
    return slot || !range_size(code.range);
}

/* What lies between the named routines takes the name of their blob. */
static bool add_stubs(struct view *view, const struct blob_info *blob, code_map *map) {
    uint64_t done = blob->code.begin;
    for (size_t i = 0; i < view->decoded->stubs.count; i++) {
        const struct named_code *routine = &view->decoded->stubs.items[i];
        if (routine->range.begin < done || routine->range.end > blob->code.end)
            continue;
        if (!add(map, (struct mapped_code){{done, routine->range.begin}, NULL, blob->name}) ||
            !add(map, (struct mapped_code){routine->range, NULL, routine->name}))
            return false;
        done = routine->range.end;
    }
    return add(map, (struct mapped_code){{done, blob->code.end}, NULL, blob->name});
}

static bool add_blob(struct view *view, const struct blob *blob, code_map *map) {
    const struct nmethod_info *nmethod = blob->info.nmethod;
    if (!nmethod)
        return add_stubs(view, &blob->info, map);
    return !nmethod->method || !nmethod_can_run(nmethod) ||
           add(map, (struct mapped_code){blob->info.code, nmethod->method, NULL});
}

/* The JVM runs meanwhile, so a blob counts only if it is still there once it has been read. */
static bool add_heap(const struct view *first, const struct code_heap *heap, code_map *map) {
    bool has_more = true;
    for (uint64_t position = 0; has_more;) {
        AUTO_VIEW struct view view;
        view_open_later(&view, first);
        view.memory.pins = true;
        while (has_more && view.consulted.count < BLOBS_AT_ONCE)
            has_more = code_cache_next(&view, heap, &position) != NULL;
        for (size_t i = 0; i < view.consulted.count; i++)
            nmethod_method(&view, view.consulted.items[i]);
        code_cache_unchanged(&view);
        for (size_t i = 0; i < view.consulted.count; i++)
            if (!view.consulted.items[i]->is_stale &&
                !add_blob(&view, view.consulted.items[i], map))
                return false;
    }
    return true;
}

bool debuggee_map_code(struct debuggee *debuggee, code_map *map, struct error *error) {
    struct view *view = next_view(debuggee, false);
    if (view->jvm->code_heap_count)
        list_stub_routines(view);
    for (size_t i = 0; i < view->jvm->code_heap_count; i++)
        if (!add_heap(view, &view->jvm->code_heaps[i], map))
            return error_no_memory(error);
    return debuggee->target->operations->check_alive(debuggee->target, error) &&
           (map->count || error_set(error, ERROR_BAD_DATA, "the JVM's code cache cannot be read"));
}
