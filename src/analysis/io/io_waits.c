/* Makes each wait for a descriptor a resource, which all threads with the same peer share. */
#include <inttypes.h>

#include "analysis/io/io_parts.h"
#include "analysis/snapshot/snapshot_parts.h"
#include "target/process/process.h"

/* For all of the kernel's tables together. What is not found in time comes from Java objects. */
#define ALLOWANCE_US 250000
#define ALLOWANCE_IN_HOLD_US 50000
#define POLLER_DEPTH 10
#define IO_VARIANT 15

const char *io_operation_name(enum io_operation operation) {
    static const char *const NAMES[] = {[IO_READ] = "read",
                                        [IO_WRITE] = "write",
                                        [IO_CONNECT] = "connect",
                                        [IO_ACCEPT] = "accept",
                                        [IO_LOCK] = "lock"};
    return NAMES[operation];
}

const char *descriptor_type_name(enum descriptor_type type) {
    static const char *const NAMES[] = {
        [DESCRIPTOR_FILE] = "file", [DESCRIPTOR_PIPE] = "pipe", [DESCRIPTOR_SOCKET] = "socket",
        [DESCRIPTOR_TCP] = "tcp",   [DESCRIPTOR_UDP] = "udp",   [DESCRIPTOR_UNIX] = "unix"};
    return NAMES[type];
}

struct descriptor_reader new_descriptor_reader(struct wait_graph *graph) {
    return (struct descriptor_reader){
        process_directory(graph->view->memory.target), graph->view->arena,
        .allowance_us = graph->view->is_still ? ALLOWANCE_IN_HOLD_US : ALLOWANCE_US};
}

/* NULL if there is no /proc to read. */
static struct descriptor_reader *shared_reader(struct wait_graph *graph) {
    const uint64_t key = WORD; /* no object lies there */
    struct descriptor_reader *reader = address_map_get(&graph->memo, key);
    if (reader || !graph->view->memory.target->can.use_procfs)
        return reader;
    struct descriptor_reader fresh = new_descriptor_reader(graph);
    reader = arena_copy(graph->view->arena, &fresh, sizeof fresh);
    graph->out_of_memory |= !address_map_put(&graph->memo, key, reader);
    return reader;
}

static bool is_socket(const struct descriptor *descriptor) {
    return descriptor->type >= DESCRIPTOR_SOCKET;
}

/* Any living thread will do to reach the process's descriptors. */
static bool ask_kernel(struct wait_graph *graph, const struct thread_stack *thread,
                       struct io_wait *io) {
    struct descriptor_reader *reader = shared_reader(graph);
    return io->is_from_kernel =
               reader && io->fd >= 0 &&
               descriptor_read(reader, thread->nid ?: graph->threads[0].nid, io->fd,
                               io->operation == IO_ACCEPT, &io->descriptor);
}

static void add_addresses(struct descriptor *socket, const struct descriptor *from) {
    socket->local = socket->local ?: from->local;
    socket->local_port = socket->local_port ?: from->local_port;
    socket->peer = socket->peer ?: from->peer;
}

/*
 * The JDK wakes the threads of a socket that it closes. Closing a stream leaves its threads in
 * their calls, and the number may by now be another file's.
 */
static bool describe_call(struct wait_graph *graph, const struct thread_stack *thread,
                          struct io_wait *io) {
    struct io_wait of_java = *io;
    const struct descriptor *descriptor = &io->descriptor;
    bool has_procfs = graph->view->memory.target->can.use_procfs;
    bool is_known = ask_kernel(graph, thread, io);
    bool is_whole = is_known && is_socket(descriptor) && (descriptor->peer || descriptor->local) &&
                    !java_frame_named(thread, "java.io.", 1);
    if (has_procfs && !is_still_in_call(graph, thread))
        return false;
    if (is_whole)
        return true;
    if (!java_io_operation(thread) || !java_io_describe(graph, thread, &of_java))
        return is_known || (!has_procfs && io->fd >= 0);
    if (!is_known || of_java.is_closed)
        *io = of_java;
    else if (is_socket(descriptor))
        add_addresses(&io->descriptor, &of_java.descriptor);
    return true;
}

/* The thread may have gone on, so the kernel's socket counts only if it is the object's. */
static bool describe_parked(struct wait_graph *graph, const struct thread_stack *thread,
                            struct io_wait *io) {
    if (!java_io_describe(graph, thread, io) || io->is_closed)
        return false;
    struct io_wait of_kernel = *io;
    const struct descriptor *ours = &io->descriptor, *theirs = &of_kernel.descriptor;
    if (!ask_kernel(graph, thread, &of_kernel))
        return !graph->view->memory.target->can.use_procfs;
    if (is_socket(theirs) != is_socket(ours) ||
        (ours->local_port && theirs->local_port && ours->local_port != theirs->local_port) ||
        (ours->peer && theirs->peer && strcmp(ours->peer, theirs->peer) != 0))
        return false;
    /* What it waits for has come, and it is about to be woken. */
    if (theirs->has_queues &&
        (io->operation == IO_CONNECT || (io->operation == IO_WRITE && !theirs->send_queue)))
        return false;
    add_addresses(&of_kernel.descriptor, ours);
    *io = of_kernel;
    return true;
}

static struct io_wait *find_wait(struct wait_graph *graph, const struct thread_stack *thread) {
    struct io_wait io = {.fd = -1};
    bool waits;
    if (acting_thread(thread)->is_virtual &&
        java_frame_named(thread, "sun.nio.ch.Poller.poll", POLLER_DEPTH))
        waits = acting_thread(thread)->state_detail == DETAIL_PARKING &&
                (io.operation = java_io_operation(thread)) && describe_parked(graph, thread, &io);
    else
        waits = !thread->java->is_virtual && thread->java->vm_state == VM_IN_NATIVE &&
                find_io_call(graph, thread, &io) && describe_call(graph, thread, &io);
    if (!waits)
        return NULL;
    /* Native code polls for these too. */
    if (io.descriptor.is_listening || io.descriptor.is_connecting)
        io.operation = io.descriptor.is_listening ? IO_ACCEPT : IO_CONNECT;
    return arena_copy(graph->view->arena, &io, sizeof io);
}

static const char *subject_of(struct wait_graph *graph, const struct io_wait *io) {
    static const char *const STREAMS[] = {"standard input", "standard output", "standard error"};
    const struct descriptor *descriptor = &io->descriptor;
    if (descriptor->peer)
        return descriptor->peer;
    if (io->operation == IO_ACCEPT && descriptor->local)
        return descriptor->local;
    if (!is_socket(descriptor) && io->fd >= 0 && io->fd < (int)COUNT_OF(STREAMS))
        return STREAMS[io->fd];
    if (descriptor->path)
        return descriptor->path;
    const char *side = io->operation == IO_ACCEPT ? "" : "a peer of ";
    if (descriptor->local)
        return graph_text(graph, "%s%s", side, descriptor->local);
    if (descriptor->local_port)
        return graph_text(graph, "%sport %u", side, descriptor->local_port);
    return io->fd >= 0 ? graph_text(graph, "descriptor %d", io->fd) : "a descriptor";
}

static struct other_process find_other_process(struct wait_graph *graph, const struct io_wait *io) {
    int pid = graph->view->memory.target->pid;
    if (io->is_from_kernel && io->operation == IO_LOCK)
        return file_lock_holder(shared_reader(graph), pid, &io->descriptor);
    if (io->is_from_kernel && io->operation == IO_WRITE && io->descriptor.type == DESCRIPTOR_PIPE)
        return pipe_reader(shared_reader(graph), pid, &io->descriptor);
    return (struct other_process){0};
}

/* A clause, or NULL. */
static const char *state_of(struct wait_graph *graph, const struct io_wait *io) {
    const struct descriptor *descriptor = &io->descriptor;
    const char *other = !io->other.pid ? NULL
                        : io->other.pid == graph->view->memory.target->pid
                            ? "this JVM itself"
                            : graph_text(graph, "process %d (%s)", io->other.pid, io->other.name);
    if (io->is_closed)
        return "the stream has been closed, which does not end the call";
    if (io->operation == IO_LOCK)
        return other ? graph_text(graph, "the lock is held by %s", other) : NULL;
    if (io->operation == IO_CONNECT)
        return "no answer has come";
    if (io->operation != IO_WRITE)
        return NULL;
    if (descriptor->type == DESCRIPTOR_PIPE)
        return other ? graph_text(graph, "the pipe is full, and its reader is %s", other)
                     : "the pipe is full";
    if (descriptor->has_queues)
        return graph_text(graph, "the send queue is full, with %" PRIu32 " bytes",
                          descriptor->send_queue);
    return is_socket(descriptor) ? "the send queue is full" : NULL;
}

bool resolve_io(struct wait_graph *graph, struct thread_stack *thread) {
    static const char *const VERBS[] = {[IO_READ] = "reading from",
                                        [IO_WRITE] = "writing to",
                                        [IO_CONNECT] = "connecting to",
                                        [IO_ACCEPT] = "accepting on",
                                        [IO_LOCK] = "waiting for a lock on"};
    /* A second analysis of the same stop keeps what the first has found. */
    const SavedThread *saved =
        thread->nid ? saved_thread(graph->view->memory.target, thread->nid) : NULL;
    if (saved)
        thread->io = restore_io_wait(saved, graph->view->arena);
    bool is_new = !thread->io && !saved;
    if (thread->java && is_new)
        thread->io = find_wait(graph, thread);
    if (!thread->java || !thread->io)
        return false;
    struct io_wait *io = thread->io;
    const char *subject = subject_of(graph, io);
    const char *doing = graph_text(graph, "%s %s", VERBS[io->operation], subject);
    struct resource *resource = wait_for(graph, thread, hash_of_text(doing), IO_VARIANT);
    if (is_new)
        io->other =
            resource->name ? resource->waiters.items[0]->io->other : find_other_process(graph, io);
    if (!resource->name) {
        resource->kind = RESOURCE_IO;
        resource->name = subject;
        resource->doing = doing;
        resource->state = state_of(graph, io);
    }
    return true;
}
