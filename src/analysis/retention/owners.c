/* The field that holds an object, which is cheaper to tell than its path. */
#include "analysis/retention/retention.h"
#include "graph/dominators/tree_paths.h"

#define MOST_STEPS 24
#define MOST_FIELDS_MET 32
#define MOST_REFERRERS 64
#define LEAST_REMEMBERED 32

enum place { PLACE_FIELD, PLACE_WITHIN_FIELD, PLACE_UNNAMED, PLACE_CONTAINER };

static const char *name_place(struct retention *retention, uint32_t holder, struct edge edge,
                              enum place place) {
    const struct dominator_tree *tree = retention->tree;
    bool is_static = edge.kind == EDGE_STATIC;
    uint64_t key = (uint64_t)(is_static ? holder : node_class_number(tree, holder)) << 32 |
                   edge.offset << 3 | place << 1 | is_static;
    const char *name = address_map_get(&retention->owners, key);
    if (name)
        return name;
    const char *field =
        place == PLACE_UNNAMED
            ? NULL
            : retention->graph->operations
                  ->describe_edge(retention->graph, node_address(tree, holder), edge)
                  .field;
    name = field ? arena_printf(retention->arena, "%s%s%s", place ? "in " : "",
                                is_static ? "static " : "", field)
                 : arena_printf(retention->arena, "in a %s",
                                source_name(retention, node_class(tree, holder)->name));
    return address_map_put(&retention->owners, key, name) ? name : "unknown";
}

/* Of the fields that have been met in the instances of a class. */
static uint64_t field_key(const struct dominator_tree *tree, uint32_t holder, uint64_t index) {
    return (uint64_t)node_class_number(tree, holder) << 32 | index << 3 | PLACE_CONTAINER << 1 | 1;
}

/* It tries those first, since all the edges of a loader or a class take long to list. */
static struct edge edge_to_part(struct retention *retention, uint32_t holder, uint32_t part) {
    const struct dominator_tree *tree = retention->tree;
    struct object_graph *graph = retention->graph;
    struct graph_object object;
    uint64_t target = node_address(tree, part), met = 0;
    if (!graph->operations->read_object(graph, node_address(tree, holder), &object))
        return edge_between(tree, holder, part);
    for (const struct graph_field *field;
         (field = address_map_get(&retention->owners, field_key(tree, holder, met))); met++)
        if (graph->operations->read_field(graph, &object, *field) == target)
            return (struct edge){target, field->offset, .kind = EDGE_FIELD};
    struct edge edge = edge_between(tree, holder, part);
    struct graph_field found = {(uint32_t)edge.offset, 'L'};
    if (edge.kind == EDGE_FIELD && met < MOST_FIELDS_MET) /* without memory it is only slower */
        address_map_put(&retention->owners, field_key(tree, holder, met),
                        arena_copy(&retention->owners.arena, &found, sizeof found));
    return edge;
}

static const char *name_edge(struct retention *retention, uint32_t holder, uint32_t part,
                             enum place place) {
    struct edge edge = edge_to_part(retention, holder, part);
    if (edge.kind == EDGE_FRAME)
        return "in a local variable";
    return edge.kind > EDGE_STATIC ? name_place(retention, holder, (struct edge){0}, PLACE_UNNAMED)
                                   : name_place(retention, holder, edge, place);
}

static const char *owner_through(struct retention *retention, uint32_t node, uint32_t holder) {
    const struct dominator_tree *tree = retention->tree;
    uint32_t part = node;
    for (unsigned steps = 0; holder && is_container(node_class(tree, holder)->name); steps++) {
        uint32_t above = tree->dominators[holder];
        if (steps == MOST_STEPS)
            return name_place(retention, holder, (struct edge){0}, PLACE_UNNAMED);
        part = holder;
        /* The dominator is the quicker way out of a linked structure. */
        holder =
            above && is_container(node_class(tree, above)->name) ? above : referrer_of(tree, part);
    }
    if (!holder)
        return "in a root";
    if (part == node || tree->spans[part] < LEAST_REMEMBERED)
        return name_edge(retention, holder, part, part == node ? PLACE_FIELD : PLACE_WITHIN_FIELD);
    /* All that is in one container has one owner, which may have very many edges. */
    uint64_t key = (uint64_t)part << 32 | PLACE_CONTAINER << 1;
    const char *name = address_map_get(&retention->owners, key);
    if (!name) /* without memory it is only slower */
        address_map_put(&retention->owners, key,
                        name = name_edge(retention, holder, part, PLACE_WITHIN_FIELD));
    return name;
}

const char *owner_of(struct retention *retention, uint32_t node) {
    return owner_through(retention, node, referrer_of(retention->tree, node));
}

size_t list_owners(struct retention *retention, uint32_t node, const char **owners, size_t most) {
    const struct dominator_tree *tree = retention->tree;
    size_t count = 0, first = first_link_to(tree->links, tree->link_count, node);
    for (size_t i = first; i < MIN(tree->link_count, first + MOST_REFERRERS) && count < most &&
                           link_target(tree->links[i]) == node;
         i++) {
        uint32_t source = link_source(tree->links[i]);
        if ((uint32_t)tree->links[i] & LINK_IS_WEAK || node_strength(tree, source) ||
            node_dominates(tree, node, source))
            continue;
        size_t known = 0;
        owners[count] = owner_through(retention, node, source);
        while (strcmp(owners[known], owners[count]) != 0)
            known++;
        count += known == count;
    }
    return count;
}
