#pragma once

#include "analysis/io/io.h"
#include "analysis/locks/wait_graph.h"

static inline uint64_t hash_of_text(const char *text) {
    uint64_t hash = 0;
    for (; *text; text++)
        hash = (hash ^ hash >> 32 ^ (uint8_t)*text) * 0x9e3779b97f4a7c15;
    return hash;
}

/* calls.c. These are for a thread of the kernel. */

static inline const struct target_thread *kernel_thread(const struct wait_graph *graph,
                                                        const struct thread_stack *thread) {
    return &graph->debuggee->capture.threads.items[thread - graph->threads].os;
}

/*
 * Whether the stop found it waiting in a call that may be I/O. It sets the operation and the
 * descriptor's number as far as the registers tell them.
 */
bool find_io_call(struct wait_graph *graph, const struct thread_stack *thread, struct io_wait *io);

/* Whether a thread of a live JVM is in that call even now. */
bool is_still_in_call(struct wait_graph *graph, const struct thread_stack *thread);

/* java_io.c */

/* By the JDK's innermost frames. */
enum io_operation java_io_operation(const struct thread_stack *thread);

/* From the socket, channel or stream in those frames. False if there is none. */
bool java_io_describe(struct wait_graph *graph, const struct thread_stack *thread,
                      struct io_wait *io);

/* io_waits.c */

/* One that has read no table yet. */
struct descriptor_reader new_descriptor_reader(struct wait_graph *graph);
