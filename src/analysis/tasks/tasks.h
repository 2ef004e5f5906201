/* Waits for a thread to end or for a task's result, and the pools that run tasks. */
#pragma once

#include "analysis/locks/wait_graph.h"

/* Whether it is a pool's worker, and not between two tasks. */
bool runs_task(const struct thread_stack *thread);

bool resolve_join(struct wait_graph *graph, struct thread_stack *thread);
bool resolve_future(struct wait_graph *graph, struct thread_stack *thread);

void report_starved_pools(struct wait_graph *graph);
void report_starved_carriers(struct wait_graph *graph);
void report_event_loops(struct wait_graph *graph);
void report_suspensions(struct wait_graph *graph);
void report_unknown_futures(struct wait_graph *graph);
