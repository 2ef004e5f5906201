/* The result of jhsdb's commands for threads and stacks. */
#pragma once

#include "analysis/heap/synchronizers.h"
#include "unwind/dump.h"

struct thread_report {
    const struct dump *dump;
    bool is_mixed; /* it also shows native frames, and the threads that run no Java code */
    bool is_verbose;
    const struct synchronizers *locks; /* NULL unless the heap was walked for them */
};

/* From the innermost Java frame to the caller of the outermost. Empty without Java frames. */
struct range stack_used_by_java(const struct thread_stack *thread);
