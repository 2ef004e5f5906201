/* The VM's records of its threads. */
#pragma once

#include "hotspot/view.h"

/* Where a thread last left Java code. It is not set while `sp` is 0. */
struct anchor {
    uint64_t sp, fp, pc;
};

bool anchor_read(const struct view *view, struct reader memory, uint64_t address,
                 struct anchor *anchor);

enum vm_state vm_state_of(const struct layout *layout, uint64_t value);

struct java_threads {
    ARRAY_OF(struct java_thread) list;
    bool damaged; /* some could not be read */
};

/* Replaces the list with the JavaThreads, without what only their Thread objects say. */
void java_threads_read(struct view *view, struct java_threads *threads);

/*
 * Gives only their addresses, and is false if the list is damaged. JDK 8's list is linked, which is
 * slow to follow. It has the newest first, and a visitor can end it by returning false.
 */
typedef bool thread_visitor(void *context, uint64_t address);
bool java_threads_visit(struct view *view, thread_visitor *visit, void *context);

/* Reads the one at `address`. It may have exited, so check its id. */
bool java_thread_read(struct view *view, uint64_t address, struct java_thread *thread);

/* Whether `candidate` is the record of the VM's own thread whose stack holds `sp`. */
bool is_vm_thread(struct view *view, uint64_t candidate, uint64_t sp);

/* May be NULL. */
const char *vm_thread_name(struct view *view, uint64_t record);

enum os_state vm_thread_os_state(struct view *view, uint64_t record);
