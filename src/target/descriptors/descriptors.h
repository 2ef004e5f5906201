/* What a descriptor of a process leads to. It is never opened, read or duplicated. */
#pragma once

#include "base/thread_control.h"
#include "target/process/procfs.h"

enum descriptor_type {
    DESCRIPTOR_UNKNOWN,
    DESCRIPTOR_FILE, /* or a device */
    DESCRIPTOR_PIPE,
    DESCRIPTOR_SOCKET, /* of none of the next three, or not known to be */
    DESCRIPTOR_TCP,
    DESCRIPTOR_UDP,
    DESCRIPTOR_UNIX,
};

/* Its texts are NULL if unknown. */
struct descriptor {
    enum descriptor_type type;
    uint64_t inode, device;
    const char *path;         /* "pipe:[123]" for a pipe that has none */
    const char *local, *peer; /* "10.0.0.5:80", "[::1]:80", or the path of a Unix socket */
    unsigned local_port;
    bool is_listening, is_connecting, is_accepted;
    bool is_closed_by_peer; /* CLOSE_WAIT */
    bool has_queues;
    uint32_t send_queue, receive_queue; /* bytes */
    unsigned unanswered_ms;             /* at least, if it is connecting */
};

struct other_process {
    int pid; /* 0 if none is known */
    const char *name;
};

/* The kernel's tables, each read at most once and only if needed. Set the first three. */
struct descriptor_reader {
    int process;
    struct arena *arena;
    uint64_t allowance_us;                   /* of processor time, which all its searches share */
    ARENA_LIST(struct socket_entry) sockets; /* by inode */
    uint8_t *listening_ports;                /* a bitmap */
    unsigned tables_read;
};

/* descriptors.c */

/* False if it is closed, or is an event, a timer or the like. */
bool descriptor_read(struct descriptor_reader *reader, int thread_id, int fd, bool only_listens,
                     struct descriptor *descriptor);

bool process_reads_pipe(int pid, const struct descriptor *pipe);

/* A process that has the pipe open for reading, preferably one other than `pid`. */
struct other_process pipe_reader(struct descriptor_reader *reader, int pid,
                                 const struct descriptor *pipe);

/* The one process whose lock on the file keeps `pid` waiting. */
struct other_process file_lock_holder(struct descriptor_reader *reader, int pid,
                                      const struct descriptor *file);

/* sockets.c */

/* Fills in a socket whose inode is known. `link` is its path in /proc. */
void socket_describe(struct descriptor_reader *reader, int thread_id, const char *link,
                     bool only_listens, struct descriptor *socket);

/* From 4 or 16 bytes. An IPv4 address that is mapped into IPv6 is written as IPv4. */
const char *endpoint_text(struct arena *arena, const void *address, size_t size, unsigned port);
