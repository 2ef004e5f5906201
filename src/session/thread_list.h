/* A capture's threads as results, with their names and ids but not yet their frames. */
#pragma once

#include "unwind/capture.h"
#include "unwind/dump.h"

/* Sorts the capture's threads as a dump lists them, and describes each. NULL without memory. */
struct thread_stack *describe_threads(struct capture *capture, struct view *view);

struct thread_stack describe_thread(struct view *view, const struct captured_thread *thread);

/* Sets `times` and `vm_record`. */
void add_thread_details(struct view *view, const struct captured_thread *thread,
                        struct thread_stack *stack);

/* Call it once the JVM runs again, since it may have to read a file for each. */
void add_cpu_times(struct target *target, struct thread_stack *threads, size_t count);
