/* A snapshot's threads as results, with their names and ids but not yet their frames. */
#pragma once

#include "stack/dump.h"
#include "stack/snapshot.h"

/* Sorts the snapshot's threads as a dump lists them, and describes each. NULL without memory. */
struct thread_stack *describe_threads(struct snapshot *snapshot, struct jvm *jvm);

struct thread_stack describe_thread(struct jvm *jvm, const struct captured_thread *thread);

/* Sets `times` and `vm_record`. */
void add_thread_details(struct jvm *jvm, const struct captured_thread *thread,
                        struct thread_stack *stack);
