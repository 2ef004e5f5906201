/* A wait for a child process that cannot end, because nothing in the JVM reads its output. */
#include <sys/syscall.h>

#include "analysis/io/io_parts.h"
#include "base/text.h"

#define MOST_DESCENDANTS 16
#define MOST_WAITERS 64

struct writer_of_pipe {
    struct task_status status; /* its process_id is 0 if there is none */
    int fd;
};

static bool is_being_read(const struct wait_graph *graph, const struct descriptor *pipe) {
    for (size_t i = 0; i < graph->count; i++) {
        const struct io_wait *io = graph->threads[i].io;
        if (io && io->descriptor.type == DESCRIPTOR_PIPE && io->descriptor.inode == pipe->inode)
            return true;
    }
    return false;
}

static bool writes_to_jvm(struct wait_graph *graph, int process, int pid, int *fd) {
    struct descriptor_reader reader = {process, graph->view->arena, .allowance_us = 0};
    struct blocked_call call;
    struct descriptor pipe;
    if (!procfs_blocked_call(process, pid, &call) ||
        (call.number != SYS_write && call.number != SYS_writev))
        return false;
    *fd = (int)call.arguments[0];
    return descriptor_read(&reader, pid, *fd, false, &pipe) && pipe.type == DESCRIPTOR_PIPE &&
           process_reads_pipe(graph->view->memory.target->pid, &pipe) &&
           !is_being_read(graph, &pipe);
}

/* The kernel lists a child under the thread that started it. A shell adds a generation. */
static struct writer_of_pipe find_writer(struct wait_graph *graph, int thread_id) {
    int ids[MOST_DESCENDANTS] = {thread_id};
    struct writer_of_pipe writer = {0};
    for (size_t next = 0, count = 1; next < count; next++) {
        AUTO_CLOSE int process = procfs_open(ids[next]);
        char children[256] = "";
        if (next && writes_to_jvm(graph, process, ids[next], &writer.fd) &&
            procfs_status(process, ids[next], &writer.status))
            return writer;
        procfs_read(process, ids[next], "children", children, sizeof children);
        for (char *at = children;
             count < MOST_DESCENDANTS && (ids[count] = (int)strtol(at, &at, 10));)
            count++;
    }
    return (struct writer_of_pipe){0};
}

static bool waits_for_child(const struct thread_stack *thread) {
    return thread->nid && thread->wait &&
           (java_frame_named(thread, "java.lang.ProcessImpl.waitFor", WAIT_DEPTH) ||
            java_frame_named(thread, "java.lang.UNIXProcess.waitFor", WAIT_DEPTH));
}

void report_unread_children(struct wait_graph *graph) {
    size_t tried = 0;
    for (const struct thread_stack *thread = graph->threads;
         graph->view->memory.target->can.use_procfs && thread < graph->threads + graph->count &&
         tried < MOST_WAITERS;
         thread++) {
        if (!waits_for_child(thread))
            continue;
        tried++;
        struct writer_of_pipe writer = find_writer(graph, thread->nid);
        if (!writer.status.process_id)
            continue;
        struct finding *finding = finding_add(
            graph->findings, FINDING_BLOCKED_IO, SEVERITY_NOTE,
            "%s waits for a child process%s, and process %d (%s) waits for the JVM to read its %s",
            thread_phrase(graph, thread), place_phrase(graph, thread), writer.status.process_id,
            text_from_utf8(graph->view->arena, writer.status.name, strlen(writer.status.name)),
            writer.fd == STDERR_FILENO ? "standard error" : "output");
        finding->is_bad_if_stuck = true;
        finding_add_thread(finding, acting_name(thread));
        finding_add_evidence(finding, "that pipe is full, and no thread is reading from it");
        finding->next = "Read both of the child's outputs before waiting for it, or redirect them "
                        "with ProcessBuilder.";
    }
}
