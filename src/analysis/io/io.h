/* What a thread in a read, a write, a connect, an accept or a file lock is blocked on. */
#pragma once

#include "target/descriptors/descriptors.h"

enum io_operation { IO_NONE, IO_READ, IO_WRITE, IO_CONNECT, IO_ACCEPT, IO_LOCK };

struct io_wait {
    enum io_operation operation;
    int fd; /* -1 if unknown */
    struct descriptor descriptor;
    struct other_process other; /* that reads the pipe, or holds the lock */
    bool is_from_kernel;        /* else only the Java objects told of the descriptor */
    bool is_closed;             /* by another thread, which does not end the call */
};

/* The words that JSON promises to keep. An unknown type has none. */
const char *io_operation_name(enum io_operation operation);
const char *descriptor_type_name(enum descriptor_type type);

struct wait_graph;
struct thread_stack;

bool resolve_io(struct wait_graph *graph, struct thread_stack *thread);
void report_blocked_io(struct wait_graph *graph);
void report_unread_children(struct wait_graph *graph);

/* Once the JVM runs again, makes a note of each suspect whose threads go on. */
void confirm_blocked_io(struct wait_graph *graph);
