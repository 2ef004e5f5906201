/* Why an object is alive: a shortest path to it from a root. */
#pragma once

#include "graph/marking.h"

#define MAX_PATH_LINKS 10000

struct path_link {
    struct object_link link;
    uint64_t repeats; /* further links of that class and field, as in a linked list, left out */
};

struct root_path {
    ARRAY_OF(struct path_link) links; /* from the object's referrer to the root's object */
    uint64_t left_out;                /* before the last link */
    struct graph_root root;
};

/*
 * The shortest among its strongest paths. `goal` is as marking has left it, and was reached. `path`
 * starts zeroed; free `links.items` even if this fails.
 */
bool find_shortest_path(struct object_graph *graph, struct reachability goal,
                        struct root_path *path, struct error *error);
