#pragma once

#include "graph/mark_set.h"

/* A mark_request's `mark_from`, whose context is a struct jvm_graph. */
bool mark_in_parallel(void *jvm_graph, struct mark_set *starts, struct mark_set *marks,
                      struct error *error);
