/* The records of an inspection's threads, indexed for questions about many addresses. */
#pragma once

#include "session/inspection.h"

struct thread_record {
    struct range range; /* from its JavaThread up to the next one */
    const struct java_thread *java;
};

/* A zeroed one has no threads. Without memory, some are left out. */
struct thread_records {
    ARRAY_OF(struct thread_record) java; /* sorted */
    ARRAY_OF(uint64_t) other_stacks;     /* a place in the stack of each other thread */
    struct address_map os_threads;
    bool has_os_threads;
};

struct thread_records thread_records_of(const struct inspection *inspection);
void thread_records_clear(struct thread_records *records);

#define AUTO_THREAD_RECORDS __attribute__((cleanup(thread_records_clear)))

/* The thread whose JavaThread is the last that begins at or before the address, or NULL. */
const struct java_thread *java_thread_before(const struct thread_records *records,
                                             uint64_t address);

/* Whether a Java thread's OSThread begins there. */
bool is_os_thread(struct thread_records *records, struct view *view, uint64_t address);
