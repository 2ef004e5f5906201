/* Hangs beneath Java code: native locks, the VM's own locks, collections, exits and crashes. */
#pragma once

#include "analysis/locks/wait_graph.h"

/* How many of a thread's innermost frames lie above its first Java frame, up to `most`. */
static inline size_t native_depth(const struct thread_stack *thread, size_t most) {
    size_t depth = 0;
    while (depth < MIN(thread->frame_count, most) && !thread->frames[depth].site->method)
        depth++;
    return depth;
}

/* The innermost of those whose name begins so, or NULL. */
static inline const struct frame *native_frame_named(const struct thread_stack *thread,
                                                     const char *prefix, size_t most) {
    for (size_t i = 0; i < MIN(thread->frame_count, most) && !thread->frames[i].site->method; i++) {
        const char *name = thread->frames[i].site->name;
        if (name && *name == *prefix && starts_with(name, prefix))
            return &thread->frames[i];
    }
    return NULL;
}

static inline bool is_in_libjvm(const struct wait_graph *graph, const struct frame *frame) {
    const struct module *libjvm = graph->view->jvm->libjvm;
    return libjvm && range_contains(libjvm->range, frame->pc);
}

/* What the stop copied of a thread. NULL for an unmounted one. */
static inline const struct captured_thread *captured_of(const struct wait_graph *graph,
                                                        const struct thread_stack *thread) {
    size_t index = (size_t)(thread - graph->threads);
    return index < graph->kernel_count ? &graph->debuggee->capture.threads.items[index] : NULL;
}

/* futexes.c */

struct futex_wait {
    uint64_t address;
    uint32_t value; /* that the thread expects there */
    bool inherits_priority, has_timeout;
};

/* False unless the stop found the thread in such a call. */
bool futex_wait_of(struct wait_graph *graph, const struct thread_stack *thread,
                   struct futex_wait *wait);

/* By its id in the JVM's own PID namespace, which is what a lock records. NULL if none is alive. */
const struct thread_stack *thread_with_tid(struct wait_graph *graph, int tid);

/* Whether a tid that it does not find is therefore of a thread that has ended. */
bool knows_every_tid(struct wait_graph *graph);

/* native_locks.c: glibc's mutexes, its rwlocks and pthread_join. */

bool resolve_native_lock(struct wait_graph *graph, struct thread_stack *thread);

/* vm_locks.c: HotSpot's Mutex and Monitor. */

/* Fills in a resource for a pthread mutex that libjvm's own code is locking. */
void describe_vm_mutex(struct wait_graph *graph, struct resource *resource, uint64_t mutex);

/* Until JDK 12 they had a queue of their own, and no pthread mutex. */
bool resolve_queued_vm_lock(struct wait_graph *graph, struct thread_stack *thread);

void report_vm_locks(struct wait_graph *graph);

/* critical_sections.c */

bool resolve_collection(struct wait_graph *graph, struct thread_stack *thread);
void report_blocked_collection(struct wait_graph *graph);

/* This comes last, and watches a JVM that runs: any critical section delays a collection a little.
 */
void confirm_blocked_collection(struct wait_graph *graph);

/* exits.c */

void report_blocked_exit(struct wait_graph *graph);

/* error_handler.c */

void report_crashed_thread(struct wait_graph *graph);

/* In a core, removes the findings that only tell how the JVM stood still as it died. */
void drop_symptoms_of_crash(struct wait_graph *graph);
