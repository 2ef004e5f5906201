/* The result of jhsdb's commands for threads and stacks. */
#pragma once

#include "analysis/heap/synchronizers.h"
#include "hotspot/threads/vm_mutexes.h"
#include "unwind/dump.h"

struct thread_report {
    const struct dump *dump;
    bool is_mixed; /* it also shows native frames, and the threads that run no Java code */
    bool is_verbose;
    const struct synchronizers *locks; /* NULL unless the heap was walked for them */
    struct owned_mutexes mutexes;      /* only if it is mixed */
    bool is_for_clhsdb;
};

/* The thread of the dump that owns it, or NULL. */
const struct thread_stack *owner_of_mutex(const struct dump *dump, const struct owned_mutex *mutex);

/* From the innermost Java frame to the caller of the outermost. Empty without Java frames. */
struct range stack_used_by_java(const struct thread_stack *thread);
