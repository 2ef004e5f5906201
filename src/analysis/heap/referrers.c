#include "analysis/heap/referrers.h"

#include <inttypes.h>

#include "graph/jvm/edges.h"
#include "graph/marking.h"
#include "hotspot/objects/object_fields.h"
#include "hotspot/objects/values.h"

void referrers_clear(struct referrers *found) {
    free(found->links.items);
    free(found->roots.items);
    free(found->path.items);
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

struct object_link describe_link(struct heap_walk *walk, const struct heap_object *holder,
                                 uint64_t offset) {
    struct view *view = walk->view;
    const struct class_shape *shape = holder->shape;
    const struct reference_map *map = shape->references;
    struct object_link link = {reference_value(view, holder->address), LINK_FIELD,
                               .is_weak = offset && offset == map->referent};
    if (!offset) {
        link.kind = map->kind == HOLDS_FRAMES ? LINK_FRAME : LINK_HOLDING;
    } else if (map->kind == HOLDS_ELEMENTS) {
        link.kind = LINK_ELEMENT;
        link.index = (offset - shape->fixed) / walk->coding.size;
    } else if (map->kind == HOLDS_STATICS &&
               (link.field =
                    field_at(view, class_of_mirror(view, holder->address), offset, true))) {
        link.kind = LINK_STATIC;
    } else {
        link.field = field_at(view, shape->klass, offset, false);
    }
    return link;
}

struct listing {
    struct heap_walk *walk;
    struct referrers *found;
    bool out_of_memory;
};

static void note_referrer(void *context, const struct heap_object *referrer, uint64_t offset) {
    struct listing *listing = context;
    if (listing->found->links.count == MAX_REFERRERS) {
        listing->found->left_out++;
        return;
    }
    struct object_link link = describe_link(listing->walk, referrer, offset);
    listing->out_of_memory |= !ARRAY_APPEND(&listing->found->links, &link, 1);
}

static bool note_root(void *context, const struct heap_root *root) {
    struct listing *listing = context;
    struct referrers *found = listing->found;
    if (heap_map_address(&listing->walk->map, root->object) != found->object.bits)
        return true;
    const struct heap_root *last =
        found->roots.count ? &found->roots.items[found->roots.count - 1] : NULL;
    if (last && root->thread && last->thread == root->thread && last->kind == root->kind &&
        last->frame == root->frame)
        return true;
    if (found->roots.count == MAX_REFERRERS)
        found->left_out++;
    else
        listing->out_of_memory |= !ARRAY_APPEND(&found->roots, root, 1);
    return true;
}

static int by_holder(const void *left, const void *right) {
    const struct object_link *a = left, *b = right;
    if (a->holder.bits != b->holder.bits)
        return a->holder.bits < b->holder.bits ? -1 : 1;
    return strcmp(a->field ?: "", b->field ?: "") ?: (a->index > b->index) - (a->index < b->index);
}

static bool list_referrers(struct jvm_graph *scan, struct referrers *found, bool *is_reachable,
                           struct error *error) {
    struct listing listing = {&scan->walk, found, false};
    struct trace_request request = {false, found->object.bits, note_referrer, &listing};
    AUTO_FREE struct mark_set *reached = calloc(1, sizeof *reached);
    if (!reached)
        return error_no_memory(error);
    bool succeeded = trace_heap(scan, &request, reached, error);
    *is_reachable = mark_set_has(reached, found->object.bits);
    mark_set_clear(reached);
    visit_roots(scan->inspection, note_root, &listing);
    if (found->links.count)
        qsort(found->links.items, found->links.count, sizeof *found->links.items, by_holder);
    return succeeded && (!listing.out_of_memory || error_no_memory(error));
}

bool find_referrers(struct jvm_graph *scan, uint64_t address, struct referrers *found,
                    struct error *error) {
    struct view *view = scan->walk.view;
    address = heap_map_address(&scan->walk.map, address);
    if (address % WORD || !extent_at(&scan->walk.map, address) || !object_size(view, address))
        return error_set(error, ERROR_BAD_INPUT, "no object begins at 0x%016" PRIx64 "; try findpc",
                         address);
    found->object = reference_value(view, address);
    bool is_reachable = false;
    return list_referrers(scan, found, &is_reachable, error) &&
           (!is_reachable || find_root_path(scan, found, error));
}
