/* What pile_ups.c reports, and pile_up_watch.c then confirms. */
#pragma once

#include "analysis/locks/wait_graph.h"

/* So many are a pile-up even if it moves. */
#define CROWD 32

struct pile_up {
    struct resource *resource; /* the first, if each waiter has its own */
    thread_list waiters;
    size_t count; /* with those that are not in the graph */
    struct finding *finding;
};

bool has_running_holder(const struct pile_up *pile);
