/* The threads under examination, as the parts of a diagnosis share them. */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/threads/thread_containers.h"
#include "session/request.h"

struct wait_graph {
    struct debuggee *debuggee;
    struct view *view;
    struct walker *walker;        /* of that view */
    struct thread_stack *threads; /* those of the kernel, then any unmounted ones */
    size_t kernel_count, count;
    const struct dump_request *listing; /* unless it is NULL, the unmounted that pass are shown */
    /* Unmounted threads were read later or in part, so an owner that has moved on is no gap. */
    bool is_approximate;
    bool knows_unmounted;
    bool lacks_owner; /* who may be one of those */
    struct address_map by_id;
    struct diagnosis *diagnosis;
};

static inline bool is_the_vm_thread(const struct thread_stack *thread) {
    return !thread->java && strcmp(thread->name ?: "", NAME_VM_THREAD) == 0;
}

static inline void note_search_gap(struct wait_graph *graph, const char *why) {
    graph->diagnosis->search_gap = graph->diagnosis->search_gap ?: why;
}

/* Unless they say otherwise, those that return bool are false without memory. */

/* wait_graph.c */

/* Gives it a diagnosis. `unmounted` may be NULL. */
bool wait_graph_analyze(struct wait_graph *graph, struct contained_threads *unmounted);

/* Makes it the dump. */
bool wait_graph_publish(struct wait_graph *graph, const struct dump_request *request,
                        bool all_virtual);

/* unmounted.c */

/* Those that are to be shown, those that wait for a lock, and those that are waited for. */
bool add_unmounted_threads(struct wait_graph *graph, struct contained_threads *found);
void walk_unmounted(struct wait_graph *graph, struct thread_stack *thread);

/* owners.c */

/* Sets the owner of what each thread waits for, and the next taker of what is free. */
bool find_owners(struct wait_graph *graph);

/* Whether a selected thread waits, in the end, for one that the graph does not have. */
bool selection_lacks_owner(const struct wait_graph *graph, const struct dump_request *request);

/* moved_locks.c */

/* Whether ZGC may have moved the object of a lock before it was read. */
bool locks_may_have_moved(const struct wait_graph *graph);

/* deadlocks.c */

bool find_deadlocks(struct wait_graph *graph);

/* stalls.c */

/* The contentions, and the threads that hold up the VM or our stop. */
bool find_stalls(struct wait_graph *graph);

/* A safepoint takes a moment in any JVM, so this watches the JVM and drops the prompt ones. */
void confirm_overdue(struct view *view, struct thread_list *overdue);
