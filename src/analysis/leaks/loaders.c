/* Class loaders that should be gone, but are strongly reachable. */
#include "analysis/leaks/leaks.h"
#include "base/quantity.h"
#include "base/writer.h"

/* A class that so many loaders define is taken for one that is deployed again and again. */
#define LEAST_COPIES 10
/* Fewer of those with one pin may be the ones that are in use. */
#define LEAST_PINNED_COPIES 3

#define WEBAPP_LOADER "org/apache/catalina/loader/WebappClassLoaderBase"

static const struct field_name WEBAPP_STATE = {WEBAPP_LOADER, "state"};
static const struct field_name ENUM_NAME = {"java/lang/Enum", "name"};
static const struct field_name CLASS_PATH = {"java/net/URLClassLoader", "ucp"};
static const struct field_name CLOSED[] = {{"jdk/internal/loader/URLClassPath", "closed"},
                                           {"sun/misc/URLClassPath", "closed"}};

struct candidate {
    struct leaked_loader loader;
    bool may_be_copy;
    uint64_t named_classes, copied_classes;
};

struct defined_class {
    struct candidate *loader;
    uint32_t node;
    struct namesakes {
        const char *name, *reason;
        uint64_t count;
    } * namesakes;
};

struct loader_search {
    struct leaked_loaders leaked;
    struct candidate *candidates;
    struct defined_class *classes;
    struct address_map by_address, by_name;
};

static const char *text_of(const struct dominator_tree *tree, uint32_t node) {
    struct object_graph *graph = tree->graph;
    return (node ? graph->operations->describe_object(graph, node_address(tree, node)).text : NULL)
               ?: "";
}

static struct candidate judge_loader(struct leak_search *search, uint32_t node) {
    struct candidate candidate = {.loader.node = node};
    const char *name = node_class(search->tree, node)->name;
    uint32_t state = node_in(search, node, &WEBAPP_STATE),
             path = node_in(search, node, &CLASS_PATH);
    if (state) {
        const char *text = text_of(search->tree, node_in(search, state, &ENUM_NAME));
        if (strcmp(text, "STOPPED") == 0 || strcmp(text, "DESTROYED") == 0)
            candidate.loader.reason = "its web application has been stopped";
    } else if (bits_in(search, path, &CLOSED[0]) || bits_in(search, path, &CLOSED[1])) {
        candidate.loader.reason = "it has been closed";
    } else { /* The JDK makes loaders for the classes that it generates. */
        candidate.may_be_copy = !starts_with(name, "jdk/") && !starts_with(name, "sun/") &&
                                !starts_with(name, "com/sun/org/");
    }
    candidate.loader.is_certain = candidate.loader.reason;
    return candidate;
}

static bool add_class(struct loader_search *loaders, struct defined_class *class, uint32_t node) {
    const struct dominator_tree *tree = loaders->leaked.search->tree;
    struct object_graph *graph = tree->graph;
    struct candidate *loader = address_map_get(
        &loaders->by_address, graph->operations->loader_of(graph, node_address(tree, node)));
    *class = (struct defined_class){loader, .node = node};
    const char *name = loader ? text_of(tree, node) : "";
    if (!*name || *name == '[')
        return true;
    loader->loader.classes++;
    /* The names of lambdas and other hidden classes differ from one loader to the next. */
    if (strstr(name, "$$Lambda") || strstr(name, "+0x") || strstr(name, "/0x"))
        return true;
    loader->named_classes++;
    uint64_t key = hash_name(0, name);
    if (!(class->namesakes = address_map_get(&loaders->by_name, key)) &&
        !address_map_put(&loaders->by_name, key,
                         class->namesakes =
                             arena_copy(&loaders->by_name.arena, &(struct namesakes){.name = name},
                                        sizeof(struct namesakes))))
        return false;
    class->namesakes->count += loader->may_be_copy;
    return true;
}

static bool read_loaders(struct loader_search *loaders) {
    struct leak_search *search = loaders->leaked.search;
    const node_list *nodes = &search->nodes[ROLE_LOADER], *classes = &search->nodes[ROLE_CLASS];
    bool has_memory = true;
    for (size_t i = 0; has_memory && i < nodes->count; i++) {
        struct candidate *candidate = &loaders->candidates[i];
        if (!search_goes_on(search))
            return false;
        *candidate = judge_loader(search, nodes->items[i]);
        has_memory = !(candidate->may_be_copy || candidate->loader.reason) ||
                     address_map_put(&loaders->by_address,
                                     node_address(search->tree, nodes->items[i]), candidate);
    }
    for (size_t i = 0; has_memory && loaders->by_address.count && i < classes->count; i++) {
        if (!search_goes_on(search))
            return false;
        has_memory = add_class(loaders, &loaders->classes[i], classes->items[i]);
    }
    return has_memory || error_no_memory(search->retention->error);
}

/* A copy is a loader most of whose classes many others define too. */
static void find_copies(struct loader_search *loaders) {
    struct leak_search *search = loaders->leaked.search;
    for (size_t i = 0; i < search->nodes[ROLE_CLASS].count; i++) {
        const struct defined_class *class = &loaders->classes[i];
        struct namesakes *namesakes = class->namesakes;
        if (!namesakes || namesakes->count < LEAST_COPIES || class->loader->loader.reason ||
            2 * ++class->loader->copied_classes <= class->loader->named_classes)
            continue;
        class->loader->loader.reason = namesakes->reason =
            namesakes->reason
                ?: arena_printf(search->retention->arena,
                                "%s loaders define the same classes, such as %s",
                                spell_count(namesakes->count).text,
                                source_name(search->retention, namesakes->name));
    }
}

static bool index_leaked(struct loader_search *loaders) {
    struct leaked_loaders *leaked = &loaders->leaked;
    const struct leak_search *search = leaked->search;
    const struct dominator_tree *tree = search->tree;
    for (size_t i = 0; i < search->nodes[ROLE_LOADER].count; i++) {
        struct leaked_loader *loader = &loaders->candidates[i].loader;
        if (loader->reason && loader->classes &&
            !(address_map_put(&leaked->by_node, loader->node, loader) &&
              ARRAY_APPEND(&leaked->nodes, &loader->node, 1)))
            return false;
    }
    for (size_t i = 0; i < search->nodes[ROLE_CLASS].count; i++) {
        const struct defined_class *class = &loaders->classes[i];
        if (class->loader && class->loader->loader.reason && class->loader->loader.classes &&
            !address_map_put(&leaked->by_node, class->node, &class->loader->loader))
            return false;
    }
    for (size_t i = 0; leaked->nodes.count && i < tree->classes.count; i++)
        if (tree->classes.items[i])
            leaked->by_class[i] = address_map_get(
                &leaked->by_node, node_at(tree, tree->graph->operations->class_object(
                                                    tree->graph, tree->classes.items[i])));
    return true;
}

/* As in the table of loaders: each with its classes and their instances. */
static bool measure_groups(struct leaked_loaders *leaked) {
    struct leak_search *search = leaked->search;
    for (uint32_t node = 1; node < search->tree->count;) {
        const struct leaked_loader *loader = leaked_loader_of(leaked, node);
        if (loader && !group_add(search, loader->group, node))
            return false;
        node = loader ? node_end(search->tree, node) : node + 1;
    }
    groups_sort(&leaked->groups);
    return true;
}

static bool report_group(struct leaked_loaders *leaked, struct leak_group *group) {
    struct retention *retention = leaked->search->retention;
    struct heap_leak *leak = &group->leak;
    const struct leaked_loader *example = address_map_get(&leaked->by_node, group->example);
    leak->kind = "class_loaders";
    leak->class_name = source_name(retention, node_class(retention->tree, example->node)->name);
    if (!describe_path(retention, example->node, FROM_ANYWHERE, &leak->path))
        return false;
    struct finding *finding = finding_add(
        &retention->report->findings, FINDING_HEAP_SUSPECT, SEVERITY_SUSPECT,
        "%s leaked class %s (%s) with %s %s %s pinned by %s", spell_count(leak->count).text,
        plural(leak->count, "loader", "loaders"), leak->class_name, spell_count(leak->classes).text,
        plural(leak->classes, "class", "classes"), plural(leak->count, "is", "are"), leak->holder);
    finding_add_evidence(
        finding, "the one at " ADDRESS_FORMAT " %s, as %s",
        shown_address(retention->tree, node_address(retention->tree, example->node)),
        example->is_certain ? "should be gone" : "may be left over", example->reason);
    finding_add_evidence(finding, "its shortest strong path is: %s",
                         path_phrase(retention, &leak->path));
    finding_add_evidence(finding,
                         "the classes take metaspace, and with their objects %s of the heap",
                         share_phrase(retention, leak->retained));
    if (!group->certain)
        finding_add_evidence(finding, "which of them are still in use is not known");
    finding->next = arena_printf(retention->arena,
                                 "%s A loader may have further pins, so run heap "
                                 "again after that.",
                                 group->advice);
    return add_leak(leaked->search, group, finding);
}

static bool report_groups(struct leaked_loaders *leaked) {
    for (size_t i = 0, shown = 0; i < leaked->groups.all.count && shown < MOST_LEAKS_OF_KIND; i++) {
        struct leak_group *group = leaked->groups.all.items[i];
        if (!group->certain && group->leak.count < LEAST_PINNED_COPIES)
            continue;
        if (!report_group(leaked, group))
            return false;
        shown++;
    }
    return true;
}

bool find_leaked_loaders(struct leak_search *search) {
    AUTO_FREE struct candidate *candidates =
        calloc(search->nodes[ROLE_LOADER].count + 1, sizeof *candidates);
    AUTO_FREE struct defined_class *classes =
        calloc(search->nodes[ROLE_CLASS].count + 1, sizeof *classes);
    AUTO_FREE struct leaked_loader **by_class =
        calloc(search->tree->classes.count + 1, sizeof(struct leaked_loader *));
    struct loader_search loaders = {{search, .by_class = by_class}, candidates, .classes = classes};
    struct leaked_loaders *leaked = &loaders.leaked;
    if (!candidates || !classes || !by_class)
        return error_no_memory(search->retention->error);
    bool succeeded = read_loaders(&loaders);
    if (succeeded)
        find_copies(&loaders);
    succeeded = succeeded &&
                (index_leaked(&loaders) || error_no_memory(search->retention->error)) &&
                (!leaked->nodes.count ||
                 (group_by_pins(leaked) && measure_groups(leaked) && report_groups(leaked)));
    address_map_clear(&loaders.by_address);
    address_map_clear(&loaders.by_name);
    address_map_clear(&leaked->by_node);
    groups_clear(&leaked->groups);
    free(leaked->nodes.items);
    return succeeded;
}
