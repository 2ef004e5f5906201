/*
 * What pins a leaked loader: the part of its path before the first object that belongs to any
 * leaked loader, in words that are the same for all loaders that are held alike.
 */
#include "analysis/leaks/leaks.h"
#include "graph/dominators/tree_paths.h"

#define GENERAL_ADVICE "Remove the application's objects from there when it stops."

/* Of the path up to some node. */
struct pin {
    const char *anchor; /* a known kind of pin, else the last static field, else the root */
    const char *field;  /* the last one since that, unless it is a container's */
    const char *advice;
    bool is_known, is_final;
};

static const struct {
    const char *field, *anchor, *advice;
} KNOWN_PINS[] = {
    {"java.lang.Thread.contextClassLoader", "a thread's context class loader",
     "A thread inherits that from the one that creates it. End the thread when the application "
     "stops, or set its context class loader."},
    {"java.lang.Thread.inheritedAccessControlContext", "a thread's inherited AccessControlContext",
     "The application's code created that thread. End it when the application stops, or create it "
     "beforehand."},
    {"java.sql.DriverManager.registeredDrivers", "a JDBC driver in java.sql.DriverManager",
     "Call DriverManager.deregisterDriver when the application stops, or let the container load "
     "the driver."},
    {"java.lang.ApplicationShutdownHooks.hooks", "a shutdown hook",
     "Call Runtime.removeShutdownHook when the application stops."},
};

struct pin_search {
    struct leaked_loaders *loaders;
    struct address_map pins; /* by node */
};

static struct pin pin_of_root(const struct graph_root *root) {
    switch (root->kind) {
    case ROOT_THREAD:
        return (struct pin){
            "a thread",
            .advice =
                "End those threads when the application stops, or have them drop its objects."};
    case ROOT_JAVA_FRAME:
    case ROOT_JNI_LOCAL:
        return (struct pin){"a local variable of a thread",
                            .advice = "See why that method has not returned, or still has it."};
    case ROOT_JNI_GLOBAL:
        return (struct pin){"a JNI global reference",
                            .advice = "Native code must call DeleteGlobalRef on it."};
    default:
        return (struct pin){"a root of the VM", .advice = GENERAL_ADVICE};
    }
}

static struct pin pin_of_entry(struct leak_search *search, uint32_t entry) {
    const char *owner = thread_local_owner(search, node_in(search, entry, &REFERENT));
    return (struct pin){
        owner ? arena_printf(search->retention->arena, "a value of the ThreadLocal %s", owner)
              : "a stale value of a ThreadLocal",
        .advice = "Call remove() on that ThreadLocal before a thread goes back to its pool.",
        .is_known = true};
}

static struct pin follow(struct leak_search *search, struct pin pin, uint32_t from, uint32_t to) {
    struct arena *arena = search->retention->arena;
    if (pin.is_final || is_container(node_class(search->tree, from)->name))
        return pin;
    if (role_of(search, from) == ROLE_LOCAL_ENTRY)
        return pin_of_entry(search, from);
    struct object_link link = link_between(search->tree, from, to);
    if (!link.field)
        return pin;
    for (size_t i = 0; i < COUNT_OF(KNOWN_PINS); i++)
        if (strcmp(link.field, KNOWN_PINS[i].field) == 0)
            return (struct pin){KNOWN_PINS[i].anchor, .advice = KNOWN_PINS[i].advice,
                                .is_known = true};
    if (link.kind == EDGE_STATIC)
        return (struct pin){arena_printf(arena, "static %s", link.field), .advice = GENERAL_ADVICE};
    if (!pin.is_known && !starts_with(link.field, "java.lang.Class."))
        pin.field = link.field;
    return pin;
}

static bool add_to_group(struct leaked_loaders *loaders, uint32_t node, struct pin pin) {
    struct leaked_loader *loader = address_map_get(&loaders->by_node, node);
    /* The field stands in for the class until the group is reported. */
    struct leak_group *group = loader->group = group_named(&loaders->groups, pin.anchor, pin.field);
    if (!group)
        return false;
    if (!group->leak.count++ && pin.field)
        group->leak.holder = arena_printf(loaders->search->retention->arena, "%s, through %s",
                                          pin.anchor, pin.field);
    if (!group->example || (loader->is_certain && !group->certain))
        group->example = node;
    group->advice = pin.advice;
    group->certain += loader->is_certain;
    group->leak.classes += loader->classes;
    return true;
}

static bool add_path(void *context, const struct node_path *path) {
    struct pin_search *pins = context;
    struct leak_search *search = pins->loaders->search;
    const uint32_t *nodes = path->nodes.items;
    const struct pin *known = address_map_get(&pins->pins, nodes[0]);
    struct pin pin = known        ? *known
                     : path->root ? pin_of_root(path->root)
                                  : (struct pin){"something that was not traced",
                                                 .advice = "Follow the path that is given."};
    for (size_t i = 0; i < path->nodes.count; i++) {
        pin = i ? follow(search, pin, nodes[i - 1], nodes[i]) : pin;
        pin.is_final |= leaked_loader_of(pins->loaders, nodes[i]) != NULL;
        if ((i || !known) && !address_map_put(&pins->pins, nodes[i],
                                              arena_copy(&pins->pins.arena, &pin, sizeof pin)))
            return error_no_memory(search->retention->error);
    }
    return (add_to_group(pins->loaders, nodes[path->nodes.count - 1], pin) ||
            error_no_memory(search->retention->error)) &&
           search_goes_on(search);
}

bool group_by_pins(struct leaked_loaders *loaders) {
    struct pin_search pins = {.loaders = loaders};
    bool succeeded =
        visit_node_paths(loaders->search->tree, loaders->nodes.items, loaders->nodes.count,
                         add_path, &pins, loaders->search->retention->error);
    address_map_clear(&pins.pins);
    return succeeded;
}
