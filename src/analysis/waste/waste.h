/* What the searches for waste share. They take two passes over the heap, on several threads. */
#pragma once

#include "analysis/retention/retention.h"
#include "hotspot/values/collection_types.h"

#define CACHE_LINE 64

/* What is known of an object. Of a String, it is the array that has the mark. */
enum waste_mark {
    MARK_NONE,
    MARK_TEXT,
    MARK_WIDE_TEXT,
    MARK_COPY,
    MARK_WIDE_COPY,
    MARK_COLLECTION
};

/* It is added to the last three, for waste that a sample must not miss. */
#define MARK_IS_LARGE 8
static inline uint8_t mark_of_waste(enum waste_mark mark, uint64_t bytes) {
    return (uint8_t)(mark | (bytes >= 2 * KIB ? MARK_IS_LARGE : 0));
}

struct waste_class {
    enum { WASTE_NONE, WASTE_STRING, WASTE_CHARACTERS, WASTE_COLLECTION } role;
    const struct graph_class *class;
    size_t number; /* among those that have a role */
    const struct collection_type *type;
    struct graph_field backing, size, coder, head, tail, cells;
    struct {
        char apart[CACHE_LINE];         /* from what other threads use */
        struct heap_amount by_state[2]; /* empty and sparse */
    } wasted[GRAPH_WORKERS];
};

struct waste_search {
    struct retention *retention;
    const struct dominator_tree *tree;
    struct object_graph *graph;
    struct address_map classes; /* by id: those that have a role */
    uint8_t *marks;             /* by rank */
    uint64_t string_size, array_header, reference_size;

    /* A hash table of the strings' contents */
    uint64_t *values; /* half of a hash, and the lowest rank that has it */
    uint32_t *copies;
    size_t capacity;

    struct waste_worker {
        _Alignas(CACHE_LINE) ARRAY_OF(struct waste_class *) classes; /* by the graph's numbers */
        uint64_t strings;
        struct heap_amount copies;
    } workers[GRAPH_WORKERS];
};

/* strings.c */

void mark_text(struct waste_search *search, unsigned worker, const struct waste_class *class,
               const struct graph_object *string);

/* It takes the room of the tree's ranks, until list_values. */
bool make_value_table(struct waste_search *search);

struct hashed_text {
    uint64_t hash, size; /* the hash is 0 unless it is a string's array */
    uint32_t rank;
    enum waste_mark mark;
};

/* Hash several before counting them, so that their slots are fetched meanwhile. */
struct hashed_text hash_text(struct waste_search *search, unsigned worker,
                             const struct graph_object *array);
void count_text(struct waste_search *search, unsigned worker, const struct hashed_text *text);

/* The rows of the worst values. Each is put in `by_tag`. It gives up the table. */
bool list_values(struct waste_search *search, struct address_map *by_tag);
uint32_t tag_of_text(struct waste_search *search, const struct graph_object *array, uint32_t rank);

/* The String of that array, where it is known, and else the array. */
uint32_t string_of(const struct dominator_tree *tree, uint32_t array);

/* collections.c */

/* False unless its waste can be told. */
bool learn_collection(struct object_graph *graph, struct waste_class *class);
void learn_arrays(struct waste_search *search);

/* Bytes. Any thread may call it. */
uint64_t collection_waste(const struct waste_search *search, const struct waste_class *class,
                          const struct graph_object *object, uint32_t node, bool *is_sparse);

/* waste_tables.c */

bool list_waste(struct waste_search *search);
