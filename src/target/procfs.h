/* Reading /proc. `process` is a descriptor of /proc/PID, which a reused pid cannot take over. */
#pragma once

#include "target/target.h"

typedef ARRAY_OF(int) thread_ids;

struct task_status {
    char name[64];
    char state; /* 'R', 'S', 'D', 'Z', ... */
    int process_id, tracer_id;
    int own_id; /* in the task's own PID namespace */
    unsigned uid, gid;
    uint64_t capabilities;
    bool has_seccomp_filter;
};

/* -1, with errno, if there is no such process. */
int procfs_open(int pid);

/* A file of a thread, or NULL. */
FILE *procfs_open_stream(int process, int thread_id, const char *file);

/* Reads the start of a file of a thread as a string, and returns its length or -1. */
ssize_t procfs_read(int process, int thread_id, const char *file, char *buffer, size_t size);

bool procfs_status(int process, int thread_id, struct task_status *status);

/* Opens /proc/ID for itself. */
bool procfs_status_of(int id, struct task_status *status);

/* Whether a thread has exited, even if it is still listed. */
bool procfs_thread_gone(int process, int thread_id);

/* Replaces `ids` with the process's threads, in ascending order. */
bool procfs_list_threads(int process, thread_ids *ids);

/* Replaces the target's mappings, keeping their paths in `paths`. Sets errno on failure. */
bool procfs_read_mappings(int process, int thread_id, struct target *target, struct arena *paths);
