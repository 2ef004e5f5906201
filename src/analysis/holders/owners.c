/* Groups what is alive by the application's field that keeps it so. */
#include "analysis/holders/owners.h"

#include "analysis/leaks/leaks.h"
#include "graph/dominators/tree_paths.h"

#define MOST_DETOURS 64
#define MOST_PATHS 5

/* Threads, classes and loaders hold things on behalf of the application, so a climb ends there. */
static bool is_passed_through(const struct owner_search *search, uint32_t node) {
    const struct dominator_tree *tree = search->tree;
    const char *name = node_class(tree, node)->name;
    bool is_library = *name == '[' || starts_with(name, "java/") || starts_with(name, "jdk/") ||
                      starts_with(name, "sun/");
    for (size_t i = 0; !is_library && i < search->holders->netties.count; i++) {
        const char *package = search->holders->netties.items[i].package;
        is_library =
            starts_with(name, package) && (starts_with(name + strlen(package), "buffer/") ||
                                           starts_with(name + strlen(package), "util/"));
    }
    return is_library && strcmp(name, "java/lang/Class") != 0 &&
           !(ends_with(name, "Thread") && node_extends(tree, node, "java/lang/Thread")) &&
           !(ends_with(name, "Loader") && node_extends(tree, node, "java/lang/ClassLoader"));
}

/* The dominator is the quicker way out of a linked structure, and leads into no cycle. */
static uint32_t next_above(const struct owner_search *search, uint32_t node, unsigned *detours) {
    const struct dominator_tree *tree = search->tree;
    uint32_t above = tree->dominators[node];
    if (above && is_passed_through(search, above) &&
        node_strength(tree, above) <= node_strength(tree, node))
        return above;
    ++*detours;
    return referrer_of(tree, node);
}

const char *application_owner(struct owner_search *search, uint32_t *kept) {
    const struct dominator_tree *tree = search->tree;
    const char *name;
    unsigned detours = 0;
    search->climbed.count = 0;
    for (uint32_t node = *kept; !(name = address_map_get(&search->names, node));) {
        uint32_t above = next_above(search, node, &detours);
        if (detours > MOST_DETOURS)
            return owner_of(&search->retention, *kept);
        if (!above || !is_passed_through(search, above)) {
            name = owner_of(&search->retention, node);
            address_map_put(&search->names, node, name);
            break;
        }
        if (is_cleaner_class(node_class(tree, above)->name)) {
            above = *kept = node_of(
                search, object_at(search->reader.view, node_address(tree, above), "referent"));
            if (!is_alive(search, above))
                return NULL;
            search->climbed.count = 0;
            detours++;
        }
        search->holders->out_of_memory |= !ARRAY_APPEND(&search->climbed, &above, 1);
        node = above;
    }
    for (size_t i = 0; i < search->climbed.count; i++) /* without memory it is only slower */
        address_map_put(&search->names, search->climbed.items[i], name);
    return name;
}

void owner_add(struct owner_search *search, struct holder *holder, const char *name,
               enum owner_state state, uint32_t node, uint64_t bytes) {
    struct holders *holders = search->holders;
    enum strength strength = state == OWNER_ALIVE && node ? node_strength(search->tree, node) : 0;
    uint64_t key = hash_name(((uintptr_t)holder << 8) + (state << 4) + strength, name ?: "");
    struct holder_owner *owner = address_map_get(&search->groups, key);
    if (!owner) {
        struct holder_owner added = {name, state, .strength = strength};
        owner = arena_copy(holders->arena, &added, sizeof added);
        if (!address_map_put(&search->groups, key, owner) ||
            !ARENA_APPEND(holders->arena, &holder->owners, owner)) {
            holders->out_of_memory = true;
            return;
        }
    }
    amount_add(&owner->amount, bytes);
    if (state == OWNER_ALIVE && (!owner->example || bytes > owner->example_bytes)) {
        owner->example = node;
        owner->example_bytes = bytes;
    }
}

void owner_add_node(struct owner_search *search, struct holder *holder, uint32_t node,
                    enum owner_state if_dead, uint64_t bytes) {
    const char *name = is_alive(search, node) ? application_owner(search, &node) : NULL;
    owner_add(search, holder, name, name ? OWNER_ALIVE : if_dead, node, bytes);
}

static int compare_owners(const void *left, const void *right) {
    const struct holder_owner *a = *(struct holder_owner *const *)left,
                              *b = *(struct holder_owner *const *)right;
    return (a->amount.bytes < b->amount.bytes) - (a->amount.bytes > b->amount.bytes)
               ?: strcmp(a->name ?: "", b->name ?: "");
}

bool describe_owners(struct owner_search *search) {
    for (size_t i = 0; i < search->holders->list.count; i++) {
        const struct holder *holder = search->holders->list.items[i];
        if (holder->owners.count)
            qsort(holder->owners.items, holder->owners.count, sizeof(struct holder_owner *),
                  compare_owners);
        for (size_t k = 0; k < MIN(holder->owners.count, MOST_PATHS); k++) {
            struct holder_owner *owner = holder->owners.items[k];
            struct heap_path path = {0};
            /* A frame that is only using an object is not what keeps it. */
            if (owner->example &&
                (!describe_path(&search->retention, owner->example, FROM_NO_LOCAL, &path) ||
                 (!path.steps.count &&
                  !describe_path(&search->retention, owner->example, FROM_ANYWHERE, &path))))
                return false;
            owner->path = path.steps;
            owner->expression = path.expression;
        }
    }
    return true;
}
