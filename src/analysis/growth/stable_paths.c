/*
 * Retained sizes by stable path. It goes down the dominator tree from each class and thread, with
 * all the objects of one name together. An object that its dominator does not refer to is named by
 * its shortest path, so that a passing local does not rename what a static field holds.
 */
#include "analysis/growth/path_names.h"
#include "base/text.h"

#define LEAST_FLOOR (16 * KIB)
#define FLOOR_PART 10000
#define MOST_DEPTH 12
/* A path with more objects directly beneath it is left undivided. */
#define MOST_BENEATH 4096
/* A search for a path may visit every node, so a large heap gets few. */
#define SEARCHED_NODES 200000000
#define FEWEST_SEARCHES 16
#define MOST_SEARCHES 2000

struct member {
    const char *name;
    uint32_t node;
};

typedef ARRAY_OF(struct member) member_list;

struct survey {
    struct retention retention; /* with an arena for the names that are not kept */
    struct dominator_tree *tree;
    struct retention_report *report;
    uint64_t least;
    ARRAY_OF(uint32_t) shared;    /* they wait for a search */
    ARRAY_OF(struct edge) fields; /* of one holder, to its children */
    uint32_t holder;              /* that one */
    uint32_t lineage[MOST_DEPTH]; /* the classes on the way down */
    bool has_failed;
};

static bool is_mirror(const struct survey *survey, uint32_t node) {
    return is_of_class(survey->tree, node, "java/lang/Class");
}

static void add_member(struct survey *survey, member_list *list, const char *name, uint32_t node) {
    survey->has_failed |= !ARRAY_APPEND(list, (&(struct member){name, node}), 1);
}

static void keep_fields(void *context, const struct edge *edges, size_t count) {
    struct survey *survey = context;
    for (const struct edge *edge = edges; edge < edges + count; edge++) {
        uint32_t node = edge->kind <= EDGE_STATIC ? node_at(survey->tree, edge->target) : 0;
        if (node && survey->tree->dominators[node] == survey->holder)
            survey->has_failed |= !ARRAY_APPEND(&survey->fields, edge, 1);
    }
}

static void read_fields(struct survey *survey, uint32_t holder) {
    struct object_graph *graph = survey->tree->graph;
    struct graph_object object;
    survey->holder = holder;
    survey->fields.count = 0;
    if (graph->operations->read_object(graph, node_address(survey->tree, holder), &object))
        graph->operations->visit_edges(graph, &object, keep_fields, survey);
}

/* NULL if no field of the holder refers to it. */
static const char *name_of_child(struct survey *survey, const char *name, uint32_t holder,
                                 uint32_t child) {
    struct object_graph *graph = survey->tree->graph;
    if (survey->holder != holder)
        read_fields(survey, holder);
    uint64_t address = node_address(survey->tree, child);
    for (size_t i = 0; i < survey->fields.count; i++)
        if (survey->fields.items[i].target == address)
            return name_of_field(
                &survey->retention, name,
                graph->operations->describe_edge(graph, node_address(survey->tree, holder),
                                                 survey->fields.items[i]));
    return NULL;
}

/* False if there are too many. A class's fields are never too many. */
static bool list_beneath(struct survey *survey, const struct member *members, size_t count,
                         member_list *beneath) {
    const struct dominator_tree *tree = survey->tree;
    const char *name = members->name,
               *element = arena_printf(survey->retention.arena, "%s[*]", name);
    size_t left = is_mirror(survey, members->node) ? SIZE_MAX : MOST_BENEATH;
    for (const struct member *member = members; member < members + count; member++) {
        for (uint32_t at = member->node + 1; at < node_end(tree, member->node);) {
            uint32_t holder = tree->dominators[at];
            if (!left--)
                return false;
            if (!is_mirror(survey, at) && is_inner_step(tree, holder, at)) {
                at++;
                continue;
            }
            if (!is_mirror(survey, at)) {
                const char *own = holds_elements(tree, holder)
                                      ? element
                                      : name_of_child(survey, name, holder, at);
                if (own)
                    add_member(survey, beneath, own, at);
                else if (node_retained(tree, at) >= survey->least)
                    survey->has_failed |= !ARRAY_APPEND(&survey->shared, &at, 1);
            }
            at = node_end(tree, at);
        }
    }
    return true;
}

/* A list whose links are of several classes would else get a path for each link. */
static bool is_recursion(const struct survey *survey, uint32_t node, unsigned depth) {
    const char *name = node_class(survey->tree, node)->name;
    for (unsigned i = 0; *name != '[' && !starts_with(name, "java/") && i < depth; i++)
        if (survey->lineage[i] == node_class_number(survey->tree, node))
            return true;
    return false;
}

static void keep_part(struct survey *survey, struct heap_part part) {
    struct arena *arena = &survey->report->arena;
    part.name = text_from_utf8(arena, part.name, strlen(part.name)); /* as it is read back */
    const char *class_name = stable_class_of(&survey->retention, part.node);
    part.class_name = text_from_utf8(arena, class_name, strlen(class_name));
    survey->has_failed |= !ARENA_APPEND(arena, &survey->report->paths.list, part);
}

static void count_node(const struct dominator_tree *tree, struct heap_part *part, uint32_t node) {
    part->instances++;
    part->retained += node_retained(tree, node);
    part->objects += tree->spans[node];
    if (!part->node || node_retained(tree, node) > node_retained(tree, part->node))
        part->node = node;
}

static int compare_members(const void *left, const void *right) {
    const struct member *a = left, *b = right;
    return strcmp(a->name, b->name) ?: (a->node > b->node) - (a->node < b->node);
}

/* Adds a path for each name in the list, and those beneath it. It frees the list. */
// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static void add_paths(struct survey *survey, member_list list, unsigned depth) {
    if (list.count)
        qsort(list.items, list.count, sizeof *list.items, compare_members);
    for (size_t first = 0, end = 0; first < list.count && !survey->has_failed; first = end) {
        struct heap_part part = {.name = list.items[first].name};
        for (; end < list.count && strcmp(list.items[end].name, part.name) == 0; end++)
            count_node(survey->tree, &part, list.items[end].node);
        if (part.retained < survey->least)
            continue;
        member_list beneath = {0};
        size_t shared = survey->shared.count;
        part.is_undivided = depth == MOST_DEPTH || is_recursion(survey, part.node, depth) ||
                            !list_beneath(survey, list.items + first, end - first, &beneath);
        if (part.is_undivided) {
            survey->shared.count = shared;
            free(beneath.items);
        } else {
            survey->lineage[depth] = node_class_number(survey->tree, part.node);
            add_paths(survey, beneath, depth + 1);
        }
        keep_part(survey, part);
    }
    free(list.items);
}

static void add_classes_and_threads(struct survey *survey) {
    const struct dominator_tree *tree = survey->tree;
    member_list starts = {0};
    for (uint32_t number = 0; number < tree->classes.count; number++) {
        const struct graph_class *class = tree->classes.items[number];
        if (!class || strcmp(class->name, "java/lang/Class") != 0)
            continue;
        for (uint32_t node = 1; node < tree->count; node++)
            if (node_class_number(tree, node) == number && tree->spans[node] > 1)
                add_member(survey, &starts, name_of_mirror(&survey->retention, node), node);
    }
    for (size_t i = 0; i < tree->roots.count; i++) {
        const struct graph_root *root = &tree->roots.items[i];
        uint32_t node = root->kind == ROOT_THREAD ? node_at(tree, root->object) : 0;
        if (node)
            add_member(survey, &starts, name_of_thread(&survey->retention, node), node);
    }
    add_paths(survey, starts, 0);
}

/* The small objects that nothing single holds go by their classes. */
static void add_unheld(struct survey *survey) {
    const struct dominator_tree *tree = survey->tree;
    AUTO_FREE struct heap_part *parts = calloc(tree->classes.count, sizeof *parts);
    survey->has_failed |= !parts;
    for (uint32_t node = 1; parts && node < tree->count; node = node_end(tree, node)) {
        if (node_retained(tree, node) < survey->least)
            count_node(tree, &parts[node_class_number(tree, node)], node);
        else if (!is_mirror(survey, node) && !name_of_thread(&survey->retention, node))
            survey->has_failed |= !ARRAY_APPEND(&survey->shared, &node, 1);
    }
    for (struct heap_part *part = parts; parts && part < parts + tree->classes.count; part++) {
        if (part->retained < survey->least || is_mirror(survey, part->node) ||
            name_of_thread(&survey->retention, part->node))
            continue;
        part->name = arena_printf(survey->retention.arena, "(shared %s)",
                                  stable_class_of(&survey->retention, part->node));
        keep_part(survey, *part);
    }
}

static int compare_sizes(const void *left, const void *right, void *tree) {
    uint64_t a = node_retained(tree, *(const uint32_t *)left),
             b = node_retained(tree, *(const uint32_t *)right);
    return (a < b) - (a > b);
}

/* The largest come first. The floor rises to any for which no search is left. */
static bool add_shared(struct survey *survey) {
    size_t searches =
        MIN(MAX(SEARCHED_NODES / survey->tree->count, FEWEST_SEARCHES), MOST_SEARCHES);
    uint64_t *floor = &survey->report->paths.floor;
    while (survey->shared.count && !survey->has_failed) {
        member_list named = {0};
        qsort_r(survey->shared.items, survey->shared.count, sizeof(uint32_t), compare_sizes,
                survey->tree);
        for (size_t i = 0; i < survey->shared.count; i++) {
            uint32_t node = survey->shared.items[i];
            const char *name = NULL;
            if (searches && !name_by_path(&survey->retention, node, &name)) {
                free(named.items);
                return false;
            }
            searches -= searches > 0;
            if (name)
                add_member(survey, &named, name, node);
            else
                *floor = MAX(*floor, node_retained(survey->tree, node));
        }
        survey->shared.count = 0;
        add_paths(survey, named, 0);
    }
    return true;
}

bool list_stable_paths(struct retention *retention) {
    struct arena names = {0};
    struct retention_report *report = retention->report;
    report->paths.floor = MAX(report->reachable.bytes / FLOOR_PART, LEAST_FLOOR);
    struct survey survey = {*retention, retention->tree, report, .least = report->paths.floor};
    survey.retention.arena = &names;
    add_classes_and_threads(&survey);
    add_unheld(&survey);
    bool succeeded = add_shared(&survey);
    merge_parts(&report->paths);
    free(survey.shared.items);
    free(survey.fields.items);
    arena_clear(&names);
    return succeeded && (!survey.has_failed || error_no_memory(retention->error));
}
