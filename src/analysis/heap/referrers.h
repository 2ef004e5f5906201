/* What keeps an object alive. */
#pragma once

#include "graph/shortest_path.h"

/* For each of roots, instances of a class, and other referrers, so that none crowds another out. */
#define MAX_REFERRERS 100000

struct referrers {
    struct heap_coverage coverage;
    bool path_only; /* set it to have no referrers and roots listed */
    struct java_value object;
    enum strength strength;
    ARRAY_OF(struct object_link) links; /* from objects that can be reached, by address */
    ARRAY_OF(struct graph_root) roots;
    uint64_t left_out;     /* of those two */
    struct root_path path; /* unless the strength is STRENGTH_NONE */
};

/* `found` starts zeroed. Its strings are the graph's source's. */
bool find_referrers(struct object_graph *graph, uint64_t address, struct referrers *found,
                    struct error *error);
void referrers_clear(struct referrers *found);
