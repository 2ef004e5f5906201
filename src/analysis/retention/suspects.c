/*
 * Where memory accumulates. The nodes that retain a tenth of the heap are divided into structures,
 * such as a map with its table and its entries. A structure is a suspect if it retains that much
 * beyond the suspects within it.
 */
#include "analysis/retention/retention.h"

#define SHARE_OF_HEAP 10
#define LEAST_BYTES (256 * KIB)
/* A class with so many large instances is that of a list's or a tree's nodes. */
#define LEAST_LINKS 8

struct structure {
    uint32_t top;
    uint64_t claimed; /* by the suspects within it */
    bool is_wide;     /* it has an array of like parts, which are not worth telling apart */
};

struct suspect_search {
    struct retention *retention;
    const struct dominator_tree *tree;
    uint64_t least;
    uint32_t *large_counts; /* by class */
    ARRAY_OF(struct structure) open;
};

static bool is_large(const struct suspect_search *search, uint32_t node) {
    return node_retained(search->tree, node) >= search->least;
}

/* The first from `node` on, in preorder; or the count of nodes. */
static uint32_t next_large(const struct suspect_search *search, uint32_t node) {
    while (node < search->tree->count && !is_large(search, node))
        node = node_end(search->tree, node);
    return node;
}

static const char *name_of(const struct suspect_search *search, uint32_t node) {
    return node ? node_class(search->tree, node)->name : "";
}

/* What such a thing retains has nothing in common but to be shared by its fields or its classes. */
static bool is_junction(const struct suspect_search *search, uint32_t node) {
    return !node || is_of_class(search->tree, node, "java/lang/Class") ||
           node_extends(search->tree, node, "java/lang/ClassLoader");
}

static bool joins_parent(const struct suspect_search *search, struct structure *structure,
                         uint32_t node) {
    const struct dominator_tree *tree = search->tree;
    uint32_t parent = tree->dominators[node],
             like = search->large_counts[node_class_number(tree, node)];
    if (!parent)
        return false;
    if (node_class(tree, node) == node_class(tree, parent) ||
        (like >= LEAST_LINKS &&
         search->large_counts[node_class_number(tree, parent)] >= LEAST_LINKS))
        return true;
    const char *name = name_of(search, node), *parent_name = name_of(search, parent);
    if (is_junction(search, parent) || is_junction(search, node))
        return false;
    structure->is_wide |= *parent_name == '[' && like > 1 && !is_inner_node(name);
    if (structure->is_wide || (*name == '[' && !node_extends(tree, parent, "java/lang/Thread")))
        return true;
    return is_of_collections(name_of(search, structure->top)) && is_of_collections(name) &&
           (is_inner_node(name) || (is_of_collections(parent_name) && !is_inner_node(parent_name)));
}

static bool is_claimed(const struct suspect_search *search, uint32_t node) {
    const struct retention_report *report = search->retention->report;
    for (size_t i = 0; i < report->suspects.count; i++)
        if (report->suspects.items[i].instances == 1 && report->suspects.items[i].node == node)
            return true;
    return false;
}

/* A collection's own node, or the JDK's wrapper around what the application has put in. */
static bool is_packaging(const char *name) {
    return is_inner_node(name) || starts_with(name, "java/lang/ref/") ||
           strcmp(name, "java/util/concurrent/FutureTask") == 0;
}

enum part { PART_UNKNOWN, PART_CONTENT, PART_FRAMEWORK };

/* Tallies what the structure's own arrays and nodes hold. Returns how many objects of its top's
 * class it has. */
static uint64_t tally_contents(const struct suspect_search *search, uint32_t top, uint8_t *parts) {
    const struct dominator_tree *tree = search->tree;
    bool is_collection = is_of_collections(name_of(search, top));
    uint64_t links = 1;
    for (uint32_t node = top + 1; node < node_end(tree, top);) {
        uint8_t *part = &parts[node_class_number(tree, node)];
        const char *name = name_of(search, node);
        if (!*part)
            *part = (is_collection ? is_packaging(name)
                                   : node_class(tree, node) == node_class(tree, top))
                        ? PART_FRAMEWORK
                        : PART_CONTENT;
        bool has_children = tree->spans[node] > 1, is_big = has_children && is_large(search, node);
        bool is_table = has_children && *name == '[' && tree->dominators[node] == top &&
                        *name_of(search, top) != '[';
        if (is_big && is_claimed(search, node)) {
            node = node_end(tree, node);
        } else if (*part == PART_FRAMEWORK || is_big || is_table) {
            links += node_class(tree, node) == node_class(tree, top);
            node++;
        } else {
            tally_add(search->retention, node);
            node = node_end(tree, node);
        }
    }
    return links;
}

/* The application's own class says more than the strings that are its keys. */
static struct class_share telling_share(struct retention *retention) {
    size_t best = 0;
    tally_sort(retention);
    for (size_t i = retention->tallied.count; i-- > 0;) {
        uint32_t number = retention->tallied.items[i];
        const char *name = retention->tree->classes.items[number]->name;
        if (*name != '[' && !starts_with(name, "java/") &&
            retention->tally[number].bytes * 4 >=
                retention->tally[retention->tallied.items[0]].bytes)
            best = i;
    }
    return retention->tallied.count ? tally_share(retention, best) : (struct class_share){0};
}

static struct heap_suspect suspect_at(struct retention *retention, uint32_t node) {
    const struct dominator_tree *tree = retention->tree;
    return (struct heap_suspect){source_name(retention, node_class(tree, node)->name),
                                 node,
                                 shown_address(tree, node_address(tree, node)),
                                 1,
                                 node_retained(tree, node),
                                 .strength = node_strength(tree, node)};
}

/* 0 if it cannot be more than a hundredth. */
static uint64_t weakly_held_bytes(const struct dominator_tree *tree, uint32_t top) {
    uint64_t bytes = 0;
    if (tree->by_strength[STRENGTH_STRONG].bytes + node_retained(tree, top) / 100 >=
        node_retained(tree, 0))
        return 0;
    for (uint32_t node = top + 1; node < node_end(tree, top); node++)
        bytes += node_strength(tree, node) ? node_shallow(tree, node) : 0;
    return bytes;
}

static bool add_object(struct suspect_search *search, uint32_t node) {
    struct retention *retention = search->retention;
    struct heap_suspect suspect = suspect_at(retention, node);
    AUTO_FREE uint8_t *parts = calloc(search->tree->classes.count, 1);
    if (!parts)
        return false;
    uint64_t links = tally_contents(search, node, parts);
    suspect.is_chain = links >= LEAST_LINKS && !is_of_collections(name_of(search, node)) &&
                       *name_of(search, node) != '[';
    suspect.contents = suspect.is_chain
                           ? (struct class_share){suspect.class_name, links, suspect.retained}
                           : telling_share(retention);
    suspect.weakly_held = suspect.strength ? 0 : weakly_held_bytes(search->tree, node);
    /* An array that is nearly all the memory itself holds nothing worth naming, nor does a string.
     */
    if (suspect.contents.retained * SHARE_OF_HEAP < suspect.retained ||
        (search->tree->spans[node] == 2 && starts_with(name_of(search, node), "java/lang/")))
        suspect.contents = (struct class_share){0};
    tally_clear(retention);
    return ARENA_APPEND(retention->arena, &retention->report->suspects, suspect);
}

/* Of the junction's small children. Returns what they retain, or UINT64_MAX without memory. */
static uint64_t add_groups(struct suspect_search *search, uint32_t junction) {
    struct retention *retention = search->retention;
    const struct dominator_tree *tree = search->tree;
    uint64_t claimed = 0;
    for (uint32_t child = junction + 1; child < node_end(tree, junction);
         child = node_end(tree, child))
        if (!is_large(search, child))
            tally_add(retention, child);
    for (size_t i = 0; i < retention->tallied.count && claimed != UINT64_MAX; i++) {
        uint32_t number = retention->tallied.items[i], largest = 0;
        struct heap_amount amount = retention->tally[number];
        for (uint32_t child = junction + 1;
             amount.bytes >= search->least && child < node_end(tree, junction);
             child = node_end(tree, child))
            if (node_class_number(tree, child) == number && !is_large(search, child) &&
                (!largest || node_retained(tree, child) > node_retained(tree, largest)))
                largest = child;
        if (!largest)
            continue;
        struct heap_suspect suspect = suspect_at(retention, largest);
        suspect.instances = amount.objects;
        suspect.retained = amount.bytes;
        claimed = ARENA_APPEND(retention->arena, &retention->report->suspects, suspect)
                      ? claimed + amount.bytes
                      : UINT64_MAX;
    }
    tally_clear(retention);
    return claimed;
}

static bool close_structure(struct suspect_search *search) {
    struct structure closed = search->open.items[--search->open.count];
    uint64_t retained = node_retained(search->tree, closed.top);
    bool is_shared = is_junction(search, closed.top);
    if (retained - closed.claimed >= search->least && is_shared) {
        uint64_t grouped = add_groups(search, closed.top);
        if (grouped == UINT64_MAX)
            return false;
        closed.claimed += grouped;
    }
    if (closed.top && retained - closed.claimed >= search->least &&
        !(is_shared && closed.claimed)) {
        if (!add_object(search, closed.top))
            return false;
        closed.claimed = retained;
    }
    if (search->open.count)
        search->open.items[search->open.count - 1].claimed += closed.claimed;
    return true;
}

static bool divide(struct suspect_search *search) {
    const struct dominator_tree *tree = search->tree;
    for (uint32_t node = 1; (node = next_large(search, node)) < tree->count; node++)
        search->large_counts[node_class_number(tree, node)]++;
    bool succeeded = ARRAY_PUSH(&search->open);
    for (uint32_t node = 1; succeeded && (node = next_large(search, node)) < tree->count; node++) {
        while (succeeded &&
               !node_dominates(tree, search->open.items[search->open.count - 1].top, node))
            succeeded = close_structure(search);
        if (succeeded && !joins_parent(search, &search->open.items[search->open.count - 1], node))
            succeeded = ARRAY_APPEND(&search->open, &(struct structure){.top = node}, 1);
    }
    while (succeeded && search->open.count)
        succeeded = close_structure(search);
    return succeeded;
}

static int compare_suspects(const void *left, const void *right) {
    const struct heap_suspect *a = left, *b = right;
    return (a->retained < b->retained) - (a->retained > b->retained)
               ?: (a->node > b->node) - (a->node < b->node);
}

/* A pool's threads have its queue at hand, but the user knows it by the field that has the pool. */
static bool find_paths(struct retention *retention, struct heap_suspect *suspect) {
    struct heap_path own = {0};
    if (!describe_path(retention, suspect->node, FROM_ANYWHERE, &suspect->path) ||
        (suspect->path.is_from_jdk && !starts_with(suspect->path.expression, "static ") &&
         !describe_path(retention, suspect->node, FROM_APPLICATION, &own)))
        return false;
    if (own.steps.count && starts_with(own.steps.items[0], "static ")) {
        suspect->shorter = suspect->path;
        suspect->path = own;
    }
    return true;
}

bool find_suspects(struct retention *retention) {
    struct retention_report *report = retention->report;
    AUTO_FREE uint32_t *counts = calloc(retention->tree->classes.count, sizeof *counts);
    struct suspect_search search = {retention, retention->tree,
                                    MAX(report->reachable.bytes / SHARE_OF_HEAP, LEAST_BYTES),
                                    .large_counts = counts};
    bool succeeded = (counts && divide(&search)) || error_no_memory(retention->error);
    free(search.open.items);
    if (report->suspects.count)
        qsort(report->suspects.items, report->suspects.count, sizeof *report->suspects.items,
              compare_suspects);
    for (size_t i = 0; succeeded && i < report->suspects.count; i++)
        succeeded = find_paths(retention, &report->suspects.items[i]);
    return succeeded;
}
