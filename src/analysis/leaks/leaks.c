#include "analysis/leaks/leaks.h"

#define STEPS_PER_REPORT 16384

const struct field_name REFERENT = {REFERENCE_CLASS, "referent"};

uint64_t bits_in(struct leak_search *search, uint32_t node, const struct field_name *name) {
    struct object_graph *graph = search->tree->graph;
    struct graph_object object;
    if (!node)
        return 0;
    uint64_t key =
        (uint64_t)node_class_number(search->tree, node) << 32 | (uint32_t)(uintptr_t)name;
    const struct graph_field *known = address_map_get(&search->fields, key);
    struct graph_field field =
        known ? *known
              : graph->operations->find_field(graph, node_class(search->tree, node), name->declarer,
                                              name->name);
    if (!known) /* without memory it is only slower */
        address_map_put(&search->fields, key,
                        arena_copy(&search->fields.arena, &field, sizeof field));
    return field.type &&
                   graph->operations->read_object(graph, node_address(search->tree, node), &object)
               ? graph->operations->read_field(graph, &object, field)
               : 0;
}

bool search_goes_on(struct leak_search *search) {
    struct object_graph *graph = search->tree->graph;
    return search->steps++ % STEPS_PER_REPORT ||
           graph->operations->report_progress(graph, "Looking for leaks", graph->coverage.total,
                                              search->retention->error);
}

uint64_t hash_name(uint64_t seed, const char *name) {
    do
        seed = (seed ^ (uint8_t)*name) * 0x100000001b3 + 1;
    while (*name++);
    return seed;
}

struct leak_group *group_named(struct leak_groups *groups, const char *holder,
                               const char *class_name) {
    uint64_t key = hash_name(hash_name(0, holder ?: ""), class_name ?: "");
    struct leak_group *group = address_map_get(&groups->by_name, key);
    if (group || !(group = arena_alloc(&groups->by_name.arena, sizeof *group)))
        return group;
    group->leak = (struct heap_leak){.holder = holder, .class_name = class_name};
    return address_map_put(&groups->by_name, key, group) && ARRAY_APPEND(&groups->all, &group, 1)
               ? group
               : NULL;
}

bool group_add(struct leak_search *search, struct leak_group *group, uint32_t node) {
    if (!group || !ARRAY_APPEND(&group->nodes, &node, 1))
        return error_no_memory(search->retention->error);
    group->leak.retained += node_retained(search->tree, node);
    return true;
}

static int compare_groups(const void *left, const void *right) {
    const struct heap_leak *a = &(*(struct leak_group *const *)left)->leak,
                           *b = &(*(struct leak_group *const *)right)->leak;
    return (a->retained < b->retained) - (a->retained > b->retained)
               ?: strcmp(a->holder ?: "", b->holder ?: "");
}

void groups_sort(struct leak_groups *groups) {
    if (groups->all.count)
        qsort(groups->all.items, groups->all.count, sizeof(struct leak_group *), compare_groups);
}

void groups_clear(struct leak_groups *groups) {
    for (size_t i = 0; i < groups->all.count; i++)
        free(groups->all.items[i]->nodes.items);
    free(groups->all.items);
    address_map_clear(&groups->by_name);
}

static enum leak_role role_of_class(struct object_graph *graph, const struct graph_class *class) {
    static const char *const NAMES[LEAK_ROLE_COUNT] = {
        [ROLE_CLASS] = "java/lang/Class",
        [ROLE_LOCAL_ENTRY] = "java/lang/ThreadLocal$ThreadLocalMap$Entry",
        [ROLE_FINALIZER] = "java/lang/ref/Finalizer",
        [ROLE_CLEANER] = "jdk/internal/ref/CleanerImpl"};
    for (enum leak_role role = 0; role < LEAK_ROLE_COUNT; role++)
        if (NAMES[role] && strcmp(class->name, NAMES[role]) == 0)
            return role;
    return graph->operations->extends(graph, class, "java/lang/ClassLoader") ? ROLE_LOADER
                                                                             : ROLE_OTHER;
}

static bool list_nodes(struct leak_search *search) {
    const struct dominator_tree *tree = search->tree;
    if (!(search->roles = calloc(tree->classes.count + 1, 1)))
        return false;
    for (size_t i = 0; i < tree->classes.count; i++)
        if (tree->classes.items[i])
            search->roles[i] = (uint8_t)role_of_class(tree->graph, tree->classes.items[i]);
    for (uint32_t node = 1; node < tree->count; node++) {
        enum leak_role role = role_of(search, node);
        if (role && !node_strength(tree, node) && !ARRAY_APPEND(&search->nodes[role], &node, 1))
            return false;
    }
    return true;
}

bool report_leaks(struct retention *retention) {
    struct leak_search search = {retention, .tree = retention->tree};
    bool succeeded =
        ((list_nodes(&search) && begin_explaining(&search)) || error_no_memory(retention->error)) &&
        find_leaked_loaders(&search) && find_thread_locals(&search) && find_backlogs(&search);
    end_explaining(&search);
    for (size_t i = 0; i < LEAK_ROLE_COUNT; i++)
        free(search.nodes[i].items);
    free(search.roles);
    address_map_clear(&search.fields);
    return succeeded;
}
