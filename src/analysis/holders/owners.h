/* What the steps that find owners in the heap share. */
#pragma once

#include "analysis/holders/reading.h"
#include "analysis/retention/retention.h"
#include "graph/jvm/jvm_graph.h"

struct owner_search {
    struct holder_reader reader;
    struct holders *holders;
    const struct owner_request *request;
    struct dominator_tree *tree;
    struct retention retention;
    struct address_map names;  /* of the owners of the nodes that have been climbed through */
    struct address_map groups; /* each struct holder_owner, by its holder, name and state */
    struct address_map claims; /* the owners of the direct buffers that are a pool's or a cache's */
    ARRAY_OF(uint32_t) climbed;
};

static inline uint32_t node_of(const struct owner_search *search, uint64_t object) {
    return object
               ? node_at(search->tree, heap_map_address(&search->request->graph->walk.map, object))
               : 0;
}

static inline bool is_alive(const struct owner_search *search, uint32_t node) {
    return node && node_strength(search->tree, node) <= WEAKEST_ALIVE;
}

/* owners.c */

/*
 * The nearest field above a node that is not of the JDK's or Netty's own objects. What a cleaner's
 * action holds lasts as long as that cleaner's object, which `kept` then becomes. NULL if it is
 * dead.
 */
const char *application_owner(struct owner_search *search, uint32_t *kept);

/* Counts bytes for the owner of that name, which must last. `node` may be 0. */
void owner_add(struct owner_search *search, struct holder *holder, const char *name,
               enum owner_state state, uint32_t node, uint64_t bytes);

/* The same for the application's owner of `node`, or if that is dead for nobody. */
void owner_add_node(struct owner_search *search, struct holder *holder, uint32_t node,
                    enum owner_state if_dead, uint64_t bytes);

/* Sorts the owners of each holder, and gives the largest their paths. */
bool describe_owners(struct owner_search *search);

/* pointers.c */

/* Adds a holder for each of malloc's groups at which the application's longs point. */
bool find_chunk_pointers(struct owner_search *search);
