#include "analysis/growth/path_names.h"

#include <ctype.h>

#include "graph/dominators/tree_paths.h"

#define MOST_STEPS 24

static bool is_object_array(const char *name) {
    return *name == '[' && (name[1] == '[' || name[1] == 'L');
}

bool holds_elements(const struct dominator_tree *tree, uint32_t node) {
    const char *name = node_class(tree, node)->name;
    return *name == '[' || is_inner_node(name);
}

bool is_inner_step(const struct dominator_tree *tree, uint32_t from, uint32_t to) {
    const char *holder = node_class(tree, from)->name, *name = node_class(tree, to)->name;
    if (node_class(tree, from) == node_class(tree, to))
        return true;
    if (*holder == '[')
        return is_inner_node(name);
    return is_of_collections(holder) && (is_object_array(name) || is_inner_node(name) ||
                                         (is_of_collections(name) && !is_inner_node(holder)));
}

const char *stable_class_of(struct retention *retention, uint32_t node) {
    return stable_class_name(retention->arena,
                             source_name(retention, node_class(retention->tree, node)->name));
}

const char *name_of_mirror(struct retention *retention, uint32_t node) {
    struct object_graph *graph = retention->graph;
    const char *name =
        graph->operations->describe_object(graph, node_address(retention->tree, node)).text;
    return arena_printf(retention->arena, "class %s",
                        stable_class_name(retention->arena, source_name(retention, name ?: "?")));
}

/* The threads of a pool come and go, and differ only in their numbers. */
static const char *thread_phrase(struct arena *arena, const struct thread_stack *thread) {
    const char *name = thread && thread->name ? thread->name : "";
    char *plain = arena_alloc(arena, strlen(name) + 1), *end = plain;
    for (const char *at = name; plain && *at; at++)
        if (!isdigit((unsigned char)*at))
            *end++ = *at;
        else if (!isdigit((unsigned char)at[1]))
            *end++ = '#';
    return arena_printf(arena, "thread \"%s\"", plain ?: "");
}

const char *name_of_thread(struct retention *retention, uint32_t node) {
    const struct graph_root *roots;
    for (size_t i = roots_at(retention->tree, node_address(retention->tree, node), &roots);
         i-- > 0;)
        if (roots[i].kind == ROOT_THREAD)
            return thread_phrase(retention->arena, roots[i].thread);
    return NULL;
}

const char *name_of_field(struct retention *retention, const char *holder,
                          struct object_link link) {
    const char *field = link.field ? (strrchr(link.field, '.') ?: link.field - 1) + 1 : "<hidden>";
    return link.kind == EDGE_STATIC && starts_with(holder, "class ")
               ? arena_printf(retention->arena, "static %s.%s", holder + strlen("class "), field)
               : arena_printf(retention->arena, "%s.%s", holder, field);
}

/* A thread moves from frame to frame, so a local goes by its class. */
static const char *name_of_root(struct retention *retention, const struct graph_root *root,
                                uint32_t node) {
    if (root->kind == ROOT_THREAD)
        return thread_phrase(retention->arena, root->thread);
    const char *class = stable_class_of(retention, node);
    return root->thread
               ? arena_printf(retention->arena, "(a local %s in %s)", class,
                              thread_phrase(retention->arena, root->thread))
               : arena_printf(retention->arena, "(%s %s)",
                              root->kind == ROOT_JNI_GLOBAL ? "a JNI global" : "the VM's", class);
}

static const char *name_along(struct retention *retention, const struct node_path *path) {
    const struct dominator_tree *tree = retention->tree;
    const uint32_t *nodes = path->nodes.items;
    size_t at = path->nodes.count - 1;
    while (at && !is_of_class(tree, nodes[at], "java/lang/Class"))
        at--;
    const char *name = is_of_class(tree, nodes[at], "java/lang/Class")
                           ? name_of_mirror(retention, nodes[at])
                           : name_of_root(retention, path->root, nodes[0]);
    for (unsigned steps = 0; at + 1 < path->nodes.count; at++) {
        if (is_inner_step(tree, nodes[at], nodes[at + 1]))
            continue;
        if (++steps > MOST_STEPS)
            return arena_printf(retention->arena, "%s...", name);
        name = holds_elements(tree, nodes[at])
                   ? arena_printf(retention->arena, "%s[*]", name)
                   : name_of_field(retention, name, link_between(tree, nodes[at], nodes[at + 1]));
    }
    return name;
}

bool name_by_path(struct retention *retention, uint32_t node, const char **name) {
    *name = NULL;
    for (int takes_locals = 0; takes_locals < 2 && !*name; takes_locals++) {
        struct node_path path;
        bool succeeded =
            find_node_path(retention->tree, node, takes_locals ? FROM_ANYWHERE : FROM_NO_LOCAL,
                           &path, retention->error);
        if (succeeded && path.root)
            *name = name_along(retention, &path);
        free(path.nodes.items);
        if (!succeeded)
            return false;
    }
    return true;
}
