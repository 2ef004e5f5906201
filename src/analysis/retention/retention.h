/* What the parts of a heap's analysis share. Those that return bool set the error if they fail. */
#pragma once

#include <inttypes.h>

#include "analysis/retention/retention_report.h"
#include "graph/dominators/tree_paths.h"

struct retention {
    struct dominator_tree *tree;
    struct object_graph *graph;
    struct arena *arena; /* of the result */
    struct error *error;
    size_t top;
    struct retention_report *report; /* NULL unless the whole heap is being reported */

    /* For tally_add, by the numbers of classes */
    struct heap_amount *tally;
    ARRAY_OF(uint32_t) tallied;

    struct address_map owners; /* the names that owner_of has given */
};

/* tally.c */

/* End it even if this fails. */
bool retention_begin(struct retention *retention);
void retention_end(struct retention *retention);

/* "byte[]" and "java.util.HashMap$Node", in the arena. */
const char *source_name(struct retention *retention, const char *class_name);

/* Counts a node and all that it retains for its class. */
void tally_add(struct retention *retention, uint32_t node);

/* Orders `tallied`, the most bytes first. */
void tally_sort(struct retention *retention);
struct class_share tally_share(struct retention *retention, size_t index);
void tally_clear(struct retention *retention);

/* For a result. The graph's operations do not take it. */
static inline uint64_t shown_address(const struct dominator_tree *tree, uint64_t address) {
    const struct graph_operations *operations = tree->graph->operations;
    return operations->shown_address ? operations->shown_address(tree->graph, address) : address;
}

static inline bool is_of_class(const struct dominator_tree *tree, uint32_t node, const char *name) {
    return node && strcmp(node_class(tree, node)->name, name) == 0;
}

static inline bool node_extends(const struct dominator_tree *tree, uint32_t node,
                                const char *name) {
    return node && tree->graph->operations->extends(tree->graph, node_class(tree, node), name);
}

static inline bool is_of_collections(const char *name) {
    return starts_with(name, "java/util/");
}

/* The nodes of the JDK's collections are nested classes, and so are its wrappers. */
static inline bool is_inner_node(const char *name) {
    return is_of_collections(name) && strchr(name, '$') && !strstr(name, "Collections$");
}

/* entries.c */

/* Without children. `holder` is the node whose field to name, or 0. */
struct dominator_entry entry_of(struct retention *retention, uint32_t node, uint32_t holder);

/* 0 if it has none. */
uint32_t largest_child(const struct dominator_tree *tree, uint32_t node);

/* Adds the children that retain at least that much, and theirs. */
bool expand_entry(struct retention *retention, uint32_t node, uint64_t least,
                  struct dominator_entry *entry);

/* paths.c */

/* The shortest strong one, if it has any. It has no steps if there is none. */
bool describe_path(struct retention *retention, uint32_t node, enum path_start start,
                   struct heap_path *path);

/* Its steps in one line. */
const char *path_phrase(struct retention *retention, const struct heap_path *path);

/* `Shop.main (Shop.java:12)`; NULL unless the frame has a name. */
const char *frame_place(struct arena *arena, const struct thread_stack *thread, size_t frame);

/* owners.c */

/* An array, one of the JDK's collections, or a part of one. */
static inline bool is_container(const char *class_name) {
    return *class_name == '[' || (starts_with(class_name, "java/util/") &&
                                  (!strchr(class_name + strlen("java/util/"), '/') ||
                                   starts_with(class_name, "java/util/concurrent/")));
}

/*
 * The field that holds a node: "com.acme.Cart.items", or "in static com.acme.Shop.carts" if there
 * are containers between them. One field always gives the same pointer.
 */
const char *owner_of(struct retention *retention, uint32_t node);

/* The same for each of its first referrers, without repeats. Returns how many. */
size_t list_owners(struct retention *retention, uint32_t node, const char **owners, size_t most);

/* analysis/leaks and analysis/waste. Call them after report_suspects. */

bool report_leaks(struct retention *retention);
bool report_waste(struct retention *retention);

/* tables.c */

/* Of what a node retains. `rows` is an ARENA_LIST of struct class_row. */
bool list_classes(struct retention *retention, uint32_t node, struct class_row **rows,
                  size_t *count);
bool list_loaders(struct retention *retention);

/* suspects.c */

bool find_suspects(struct retention *retention);

/* suspect_findings.c */

/* `600 MiB (77%)`, of the reachable heap. */
const char *share_phrase(struct retention *retention, uint64_t bytes);

/* A suspect only if that is much both in itself and for this heap, since any heap has a largest
 * part. */
enum severity severity_of_size(const struct retention *retention, uint64_t bytes);

bool report_suspects(struct retention *retention);
void report_unreachable(struct retention *retention);
