/* The target's threads, and what the scheduler says of each. */
#pragma once

#include "profile/sampled_thread.h"

struct thread_table {
    ARRAY_OF(struct sampled_thread *) threads; /* by ascending id */
    int process, descriptor_limit;
    clockid_t process_clock;
    uint64_t retired_ns;     /* the CPU time of the threads that were removed, as last read */
    uint64_t unexplained_ns; /* of the process, beyond all that was read */
    bool is_in_doubt; /* that has changed, so it may hide the time of a thread that seems idle */
};

/* Call thread_table_deinit even if this fails. */
bool thread_table_init(struct thread_table *table, struct target *target, struct error *error);
void thread_table_deinit(struct thread_table *table);

/*
 * Finds the threads that have started, run or exited. Those that have long been idle are read only
 * if `reads_all`, or if the process has used CPU time that the others do not explain.
 */
void thread_table_update(struct thread_table *table, bool reads_all);

/* NULL if it is not listed. */
struct sampled_thread *thread_table_find(const struct thread_table *table, int id);

/* The same, after listing it if it has begun to run. */
struct sampled_thread *thread_table_add(struct thread_table *table, int id);

/* Reads one afresh, and says whether it has run or exited since the last reading. */
bool thread_table_read(const struct thread_table *table, struct sampled_thread *thread);

/* Frees those that have exited and have no sample under way, after showing each to `retire`. */
void thread_table_remove_exited(struct thread_table *table,
                                void (*retire)(void *context, struct sampled_thread *thread),
                                void *context);
