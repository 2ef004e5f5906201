/* The part of the dominator tree that is worth showing. */
#include "analysis/retention/retention.h"
#include "graph/dominators/tree_paths.h"

#define MOST_DEPTH 32
#define MOST_GROUPS 5
#define LEAST_FOLDED 8
#define LONGEST_PERIOD 4
/* The edges of a larger holder are not searched for the name of a field. */
#define LARGEST_HOLDER (256 * KIB)

static const char *thread_name_at(const struct dominator_tree *tree, uint64_t address) {
    const struct graph_root *roots;
    for (size_t i = roots_at(tree, address, &roots); i-- > 0;)
        if (roots[i].kind == ROOT_THREAD && roots[i].thread)
            return roots[i].thread->name;
    return NULL;
}

struct dominator_entry entry_of(struct retention *retention, uint32_t node, uint32_t holder) {
    const struct dominator_tree *tree = retention->tree;
    struct dominator_entry entry = {.retained = node_retained(tree, node),
                                    .objects = tree->spans[node] - !node};
    if (!node)
        return entry;
    entry.class_name = source_name(retention, node_class(tree, node)->name);
    uint64_t address = node_address(tree, node);
    entry.address = shown_address(tree, address);
    entry.shallow = node_shallow(tree, node);
    const char *text =
        thread_name_at(tree, address)
            ?: retention->graph->operations->describe_object(retention->graph, address).text;
    entry.text = !text ? NULL
                 : is_of_class(tree, node, "java/lang/Class")
                     ? source_name(retention, text)
                     : arena_string(retention->arena, text);
    if (!holder || node_shallow(tree, holder) > LARGEST_HOLDER)
        return entry;
    struct object_link link = link_between(tree, holder, node);
    if (link.kind == EDGE_ELEMENT)
        entry.field = arena_printf(retention->arena, "[%" PRIu64 "]", link.index);
    else if (link.field)
        entry.field =
            arena_printf(retention->arena, "%s%s", link.kind == EDGE_STATIC ? "static " : "",
                         (strrchr(link.field, '.') ?: link.field - 1) + 1);
    return entry;
}

uint32_t largest_child(const struct dominator_tree *tree, uint32_t node) {
    uint32_t largest = 0;
    for (uint32_t child = node + 1; child < node_end(tree, node); child = node_end(tree, child))
        largest =
            !largest || node_retained(tree, child) > node_retained(tree, largest) ? child : largest;
    return largest;
}

/*
 * Follows a list for as long as its links are alike and hold nothing else that is worth showing.
 * Returns how many it has passed, and leaves `*node` at the last.
 */
static uint64_t pass_chain(const struct dominator_tree *tree, uint32_t *node, uint64_t least) {
    uint32_t recent[LONGEST_PERIOD] = {node_class_number(tree, *node)};
    uint64_t passed = 0, seen = 0;
    bool is_link = false; /* the first node is one, and not what holds the list */
    for (uint32_t at = *node, next; (next = largest_child(tree, at)) &&
                                    node_retained(tree, at) - node_retained(tree, next) < least;
         at = next) {
        uint32_t class = node_class_number(tree, next);
        bool is_alike = false;
        for (size_t i = 0; i < MIN(seen + 1, LONGEST_PERIOD); i++)
            is_alike |= recent[i] == class;
        is_link |= class == node_class_number(tree, *node);
        if (!(is_alike && is_link) && seen >= LONGEST_PERIOD - 1)
            break;
        recent[++seen % LONGEST_PERIOD] = class;
        if (is_alike && seen >= LEAST_FOLDED) {
            passed = seen;
            *node = next;
        }
    }
    return passed;
}

static int compare_sizes(const void *left, const void *right, void *tree) {
    uint32_t first = *(const uint32_t *)left, second = *(const uint32_t *)right;
    uint64_t a = node_retained(tree, first), b = node_retained(tree, second);
    return (a < b) - (a > b) ?: (first > second) - (first < second);
}

static bool add_rest(struct retention *retention, struct dominator_entry *entry) {
    struct class_share others = {0};
    bool succeeded = true;
    tally_sort(retention);
    for (size_t i = 0; succeeded && i < retention->tallied.count; i++) {
        struct heap_amount amount = retention->tally[retention->tallied.items[i]];
        if (i < MOST_GROUPS)
            succeeded = ARENA_APPEND(retention->arena, &entry->rest, tally_share(retention, i));
        else
            others = (struct class_share){NULL, others.objects + amount.objects,
                                          others.retained + amount.bytes};
    }
    tally_clear(retention);
    return succeeded && (!others.objects || ARENA_APPEND(retention->arena, &entry->rest, others));
}

// NOLINTNEXTLINE(misc-no-recursion): its depth is limited
static bool expand(struct retention *retention, uint32_t node, uint64_t least, unsigned depth,
                   struct dominator_entry *entry) {
    struct dominator_tree *tree = retention->tree;
    ARRAY_OF(uint32_t) large = {0};
    bool succeeded = true;
    uint32_t last = node;
    entry->folded = node && depth ? pass_chain(tree, &last, least) : 0;
    /* The links that are folded, with what each holds, count as one group. */
    if (entry->folded)
        succeeded =
            ARENA_APPEND(retention->arena, &entry->rest,
                         ((struct class_share){
                             source_name(retention, node_class(tree, last)->name), entry->folded,
                             entry->retained - entry->shallow - node_retained(tree, last) +
                                 node_shallow(tree, last)}));
    for (uint32_t child = last + 1; succeeded && child < node_end(tree, last);
         child = node_end(tree, child)) {
        if (depth < MOST_DEPTH && node_retained(tree, child) >= least)
            succeeded = ARRAY_APPEND(&large, &child, 1);
        else
            tally_add(retention, child);
    }
    if (large.count)
        qsort_r(large.items, large.count, sizeof(uint32_t), compare_sizes, tree);
    for (; large.count > retention->top; large.count--)
        tally_add(retention, large.items[large.count - 1]);
    succeeded = add_rest(retention, entry) && succeeded;
    for (size_t i = 0; succeeded && i < large.count; i++)
        succeeded = ARENA_APPEND(retention->arena, &entry->children,
                                 entry_of(retention, large.items[i], last)) &&
                    expand(retention, large.items[i], least, depth + 1, &entry->children.items[i]);
    free(large.items);
    return succeeded;
}

bool expand_entry(struct retention *retention, uint32_t node, uint64_t least,
                  struct dominator_entry *entry) {
    return expand(retention, node, MAX(least, 1), 0, entry) || error_no_memory(retention->error);
}
