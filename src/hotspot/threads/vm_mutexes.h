/* HotSpot's Mutex and Monitor. vmStructs describes them only from JDK 24; before, their shape does.
 */
#pragma once

#include "hotspot/view.h"

/* Each gives NULL unless a name is there. Until JDK 12 a Monitor had a queue of its own. */
const char *vm_mutex_name(struct view *view, uint64_t mutex);
const char *queued_monitor_name(struct view *view, uint64_t monitor);

struct owned_mutex {
    uint64_t address;
    const char *name; /* may be NULL */
    uint64_t owner;   /* the Thread* */
    int os_id;        /* the owner's, in the JVM's own PID namespace */
};

struct owned_mutexes {
    struct owned_mutex *items; /* in the view's arena */
    size_t count;
};

/* Among the VM's global ones. Until JDK 23, only libjvm's symbols lead to those. */
struct owned_mutexes owned_vm_mutexes(struct view *view);

/* Drops those that `other` lacks, or has with another owner. */
void keep_common_mutexes(struct owned_mutexes *mutexes, struct owned_mutexes other);
