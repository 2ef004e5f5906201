/* Reading /proc. `process` is a descriptor of /proc/PID, which a reused pid cannot take over. */
#pragma once

#include "target/target.h"

typedef ARRAY_OF(int) thread_ids;

/* For ids, and for records that begin with one. */
int compare_thread_ids(const void *left, const void *right);

struct task_status {
    char name[64];
    char state; /* 'R', 'S', 'D', 'Z', ... */
    int process_id, tracer_id;
    int own_id;        /* in the task's own PID namespace, if `tells_own_id` */
    bool tells_own_id; /* from Linux 4.1 */
    unsigned uid;
    uint64_t capabilities;
    uint64_t preemptions;
    bool has_seccomp_filter;
};

/* -1, with errno, if there is no such process. */
int procfs_open(int pid);

/* Whether it is known not to share our namespace of a kind such as "pid". */
bool procfs_in_other_namespace(int process, int thread_id, const char *kind);

/* For reading only. It stays usable after that thread has exited. */
int procfs_open_memory(int process, int thread_id);

/* A file of a thread, or NULL. */
FILE *procfs_open_stream(int process, int thread_id, const char *file);

/* Reads the start of a file of a thread as a string, and returns its length or -1. */
ssize_t procfs_read(int process, int thread_id, const char *file, char *buffer, size_t size);

bool procfs_status(int process, int thread_id, struct task_status *status);

/* Opens /proc/ID for itself. */
bool procfs_status_of(int id, struct task_status *status);

/* Whether a thread has exited, even if it is still listed. */
bool procfs_thread_gone(int process, int thread_id);

struct thread_place {
    char state;    /* 'R', 'S', 'D' and so on, or 0 if it is gone */
    int processor; /* on which it runs, waits to run, or ran last */
    uint64_t page_faults;
};

/* Much cheaper than its status. */
struct thread_place procfs_thread_place(int process, int thread_id);

struct thread_times {
    uint64_t cpu_ns;
    double age_seconds;
    int nice;
};

bool procfs_thread_times(int process, int thread_id, struct thread_times *times);

/* 0 if unknown. */
uint64_t procfs_cpu_ns(int process, int thread_id);

/* Without listing them. An exited main thread counts. */
size_t procfs_thread_count(int process);

#define NOT_IN_A_CALL (-1)

/* Where a thread is while it is blocked in the kernel. */
struct blocked_call {
    long number;
    uint64_t arguments[6];
    uint64_t sp, pc;
};

static inline struct call_summary summarize_call(const struct blocked_call *call) {
    return (struct call_summary){
        true,
        call->number,
        {call->arguments[0], call->arguments[1], call->arguments[2], call->arguments[3]}};
}

/* Whether a stop found a thread at that call. A restart may have set its pc back. */
static inline bool is_at_blocked_call(const struct arch *arch, const struct registers *stopped,
                                      const struct blocked_call *call) {
    return register_get(stopped, arch->sp) == call->sp &&
           call->pc - stopped->pc <= sizeof(uint32_t);
}

/* False if it is running. */
bool procfs_blocked_call(int process, int thread_id, struct blocked_call *call);

/* The same in two steps, of which the second can be repeated. */
int procfs_open_call(int process, int thread_id);
bool procfs_read_call(int file, struct blocked_call *call);

/* The scheduler's account of a thread. It changes before the thread executes anything new. */
struct schedule {
    uint64_t cpu_ns; /* of a running thread, as of the last tick */
    uint64_t runs;
    uint64_t queued_ns; /* spent waiting for a processor, as of when it last got one */
};

static inline bool same_schedule(struct schedule a, struct schedule b) {
    return a.cpu_ns == b.cpu_ns && a.runs == b.runs;
}

/* Keeping the file open makes each reading several times cheaper. */
int procfs_open_schedule(int process, int thread_id);

/* False if the thread is gone or has yet to run, or the kernel keeps no such account. */
bool procfs_read_schedule(int file, struct schedule *schedule);

/* It keeps errno. */
bool procfs_is_mounted(void);
bool procfs_require(struct error *error);

/* Prepares to open many. Those from the returned one up must not be kept: other work needs them. */
int procfs_reserve_descriptors(int process, size_t count);

/* Replaces `ids` with the process's threads, in ascending order. */
bool procfs_list_threads(int process, thread_ids *ids);

/* One line of its maps, which this overwrites. */
bool procfs_parse_mapping(char *line, struct mapping *mapping, struct arena *paths);

/* Replaces the target's mappings, keeping their paths in `paths`. Sets errno on failure. */
bool procfs_read_mappings(int process, int thread_id, struct target *target, struct arena *paths);

/* vm.max_map_count, or 0 if unknown. */
uint64_t procfs_mapping_limit(void);
