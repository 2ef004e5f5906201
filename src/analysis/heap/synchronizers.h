/* The java.util.concurrent locks that have an owner, whether or not any thread waits for them. */
#pragma once

#include "graph/jvm/jvm_graph.h"

struct owned_synchronizer {
    uint64_t owner; /* its Java id */
    uint64_t address;
    const char *class_name;
};

/* It outlasts the JVM's state. A zeroed struct is empty. */
struct synchronizers {
    ARRAY_OF(struct owned_synchronizer) owned; /* by owner */
    bool is_whole;
    struct arena arena;
};

bool find_synchronizers(struct jvm_graph *graph, struct synchronizers *found, struct error *error);

#define AUTO_SYNCHRONIZERS __attribute__((cleanup(synchronizers_clear)))
void synchronizers_clear(struct synchronizers *found);

/* The first of those that the thread owns, and how many. */
const struct owned_synchronizer *synchronizers_of(const struct synchronizers *found,
                                                  int64_t java_id, size_t *count);
