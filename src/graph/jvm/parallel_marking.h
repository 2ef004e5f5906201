#pragma once

#include "graph/marking.h"

/* A mark_request's `run_first_round`, whose context is a struct jvm_graph. */
bool mark_in_parallel(void *jvm_graph, const struct first_round *round, struct error *error);
