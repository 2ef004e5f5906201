/* What the searches for leaks of known kinds share. Those that return bool set the error. */
#pragma once

#include "analysis/retention/retention.h"

#define MOST_LEAKS_OF_KIND 10

typedef ARRAY_OF(uint32_t) node_list;

enum leak_role {
    ROLE_OTHER,
    ROLE_CLASS,
    ROLE_LOADER,
    ROLE_LOCAL_ENTRY,
    ROLE_FINALIZER,
    ROLE_CLEANER,
    LEAK_ROLE_COUNT
};

struct leak_search {
    struct retention *retention;
    struct dominator_tree *tree;
    uint8_t *roles;                   /* by class */
    node_list nodes[LEAK_ROLE_COUNT]; /* ascending; none of the first role */
    struct address_map fields;
    struct explanation *explanations; /* by suspect */
    uint64_t steps;
};

static inline enum leak_role role_of(const struct leak_search *search, uint32_t node) {
    return search->roles[node_class_number(search->tree, node)];
}

/* leaks.c */

/* Give it a static one: it is known by its address. */
struct field_name {
    const char *declarer, *name;
};
extern const struct field_name REFERENT;

/* 0 for node 0, and if the object has no such field. */
uint64_t bits_in(struct leak_search *search, uint32_t node, const struct field_name *name);

static inline uint32_t node_in(struct leak_search *search, uint32_t node,
                               const struct field_name *field) {
    return node_at(search->tree, bits_in(search, node, field));
}

/* Call it for each item of a long loop. */
bool search_goes_on(struct leak_search *search);

/* Gathers things of one name. A zeroed list is empty. */
struct leak_group {
    struct heap_leak leak;
    node_list nodes;   /* none retains another */
    uint64_t overhead; /* the bytes of the References that hold those */
    uint32_t example;
    bool is_harmless; /* however large */

    /* Of loaders */
    const char *advice;
    uint64_t certain;

    /* Of ThreadLocals */
    uint32_t last_table;
    uint64_t keys;
};

struct leak_groups {
    struct address_map by_name;
    ARRAY_OF(struct leak_group *) all;
};

/* It keeps the two strings, which may be NULL. NULL without memory. */
struct leak_group *group_named(struct leak_groups *groups, const char *holder,
                               const char *class_name);

/* With all that it retains. */
bool group_add(struct leak_search *search, struct leak_group *group, uint32_t node);

/* The most bytes first. */
void groups_sort(struct leak_groups *groups);
void groups_clear(struct leak_groups *groups);

uint64_t hash_name(uint64_t seed, const char *name);

/* explanations.c */

bool begin_explaining(struct leak_search *search);

/* Adds the group's leak to the report. Its finding may then replace those of some suspects. */
bool add_leak(struct leak_search *search, const struct leak_group *group, struct finding *finding);

/* Whether the group holds most of some suspect. */
bool explains_suspect(const struct leak_search *search, const struct leak_group *group);
void end_explaining(struct leak_search *search);

/* loaders.c, thread_locals.c and backlogs.c */

bool find_leaked_loaders(struct leak_search *search);
bool find_thread_locals(struct leak_search *search);
bool find_backlogs(struct leak_search *search);

/* What holds the key of an entry of a thread's map; NULL if that key is gone. */
const char *thread_local_owner(struct leak_search *search, uint32_t key);

/* pins.c */

/* A loader that should be gone. */
struct leaked_loader {
    uint32_t node;
    uint64_t classes;
    const char *reason;
    bool is_certain; /* and not only one of many alike */
    struct leak_group *group;
};

struct leaked_loaders {
    struct leak_search *search;
    struct address_map by_node; /* of each loader, and of each of its classes */
    struct leaked_loader **by_class;
    node_list nodes;
    struct leak_groups groups;
};

/* The loader that a node is, or whose class it is or has; or NULL. */
static inline struct leaked_loader *leaked_loader_of(const struct leaked_loaders *loaders,
                                                     uint32_t node) {
    enum leak_role role = role_of(loaders->search, node);
    struct leaked_loader *loader =
        role == ROLE_CLASS || role == ROLE_LOADER ? address_map_get(&loaders->by_node, node) : NULL;
    return loader ?: loaders->by_class[node_class_number(loaders->search->tree, node)];
}

/* Gives each its group. */
bool group_by_pins(struct leaked_loaders *loaders);
