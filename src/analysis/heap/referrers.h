/* What keeps an object alive. */
#pragma once

#include "graph/jvm/jvm_graph.h"
#include "graph/jvm/roots.h"

#define MAX_REFERRERS 100000
#define MAX_PATH_LINKS 10000

enum link_kind { LINK_FIELD, LINK_STATIC, LINK_ELEMENT, LINK_CLASS, LINK_HOLDING, LINK_FRAME };

/* How one object refers to another. */
struct object_link {
    struct java_value holder;
    enum link_kind kind;
    const char *field; /* "java.util.HashMap.table"; NULL for one that the VM has added */
    uint64_t index;    /* of an element */
    bool is_weak;      /* the referent of a Reference */
    uint64_t repeats;  /* in a path: further links of that class and field, left out */
};

struct referrers {
    struct java_value object;
    ARRAY_OF(struct object_link) links; /* from objects that can be reached, by address */
    ARRAY_OF(struct heap_root) roots;
    uint64_t left_out; /* of those two */

    bool has_path;
    ARRAY_OF(struct object_link) path; /* from the object's referrer to the root's object */
    uint64_t links_left_out;           /* before the last */
    struct heap_root path_root;
};

#define AUTO_REFERRERS __attribute__((cleanup(referrers_clear)))
void referrers_clear(struct referrers *found);

/* `found` starts zeroed. Its strings and threads are in the JVM's arena. */
bool find_referrers(struct jvm_graph *scan, uint64_t address, struct referrers *found,
                    struct error *error);

/* The part of that which finds a shortest path, among the surest that there are. */
bool find_root_path(struct jvm_graph *scan, struct referrers *found, struct error *error);

/* `offset` is as a reference_visitor gets it. */
struct object_link describe_link(struct heap_walk *walk, const struct heap_object *holder,
                                 uint64_t offset);
