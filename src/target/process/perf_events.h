/*
 * The kernel's own sampling. A timer interrupt copies a thread's user registers and the top of its
 * stack into a ring, and no system call of the thread is disturbed by it.
 */
#pragma once

#include "target/target.h"

/* The kernel's limit on a record leaves a little less than this of each stack. */
#define MAX_PERF_RECORD (64 * KIB)
#define ANY_PROCESSOR (-1)

struct perf_access {
    int error;        /* the errno that refuses us perf events, or 0 */
    bool sees_kernel; /* else a timer that expires in the kernel gives no sample */
    int keeper;       /* an event that does nothing */
};

/*
 * The machine's first event takes the kernel tens of milliseconds to set up, so this keeps one
 * open. Close `keeper` when done.
 */
struct perf_access perf_access_open(int thread_id);

struct perf_timer {
    int thread_id, processor;
    uint64_t period_ns; /* of the thread's CPU time */
    bool sees_kernel;
    bool wakes_reader; /* at each sample */
};

/* Each returns an event that is disabled, or -1 with errno. */
int perf_open_timer(const struct perf_timer *timer);
int perf_open_ring_owner(int processor);
/* Records the time of each access to that word. */
int perf_open_watchpoint(int thread_id, uint64_t address);

/* It is left disabled. */
bool perf_move_watchpoint(int event, uint64_t address);

/* Nanoseconds for a timer, and accesses for a watchpoint. */
uint64_t perf_count(int event);

/* A zeroed struct is not mapped. */
struct perf_ring {
    struct perf_event_mmap_page *control;
    size_t size; /* of the data */
};

/* `size` is a power of two. It counts against perf_event_mlock_kb, and then RLIMIT_MEMLOCK. */
bool perf_ring_map(struct perf_ring *ring, int event, size_t size);
void perf_ring_unmap(struct perf_ring *ring);

enum perf_record_kind { PERF_OTHER, PERF_SAMPLE, PERF_ACCESS, PERF_LOST, PERF_THREAD_BORN };

struct perf_record {
    enum perf_record_kind kind;
    int process_id, thread_id;
    uint64_t time_ns;           /* by CLOCK_MONOTONIC */
    uint64_t count;             /* as perf_count gave then */
    struct registers registers; /* none are known if the thread was exiting */
    struct span stack;          /* from its sp; the caller frees the buffer */
};

/*
 * Whether a sample may find no room. PERF_LOST comes only with the ring's
 * next sample, which is never if the thread has moved to another processor.
 */
bool perf_ring_is_full(const struct perf_ring *ring);

/* Takes the oldest record, and gives its room back. False if there is none. */
bool perf_ring_take(struct perf_ring *ring, const struct arch *arch, struct perf_record *record);
