/* Objects by their class, their place or their content. */
#pragma once

#include "graph/jvm/jvm_graph.h"

#define MAX_OBJECT_HITS 1000000

/* An object must pass each test that is set. */
struct object_query {
    struct range range;     /* it begins there */
    const char *type;       /* its class is, extends or implements "java/lang/Runnable" */
    const char *ancestor;   /* the same of a class, which needs no READS_TYPES */
    const char *pattern;    /* of the name of its class, for class_name_fits */
    uint64_t most;          /* only so many with the lowest addresses; 0 for all */
    const char *set_field;  /* that field refers to an object; a constant name */
    const uint64_t *value;  /* it holds this word, or refers to the object at this address */
    bool wants_every_place; /* of the value, and not only the first in each object */
    bool is_unlimited;      /* else more than MAX_OBJECT_HITS are an error */
};

struct object_hit {
    uint64_t address, klass;
    const char *class_name;
    uint64_t offset; /* of the value */
};

/* By address. Free `items` when done. */
typedef ARRAY_OF(struct object_hit) object_hits;

struct found_objects {
    struct heap_coverage coverage;
    object_hits hits;
};

bool search_objects(struct jvm_graph *graph, const struct object_query *query, object_hits *hits,
                    struct error *error);
