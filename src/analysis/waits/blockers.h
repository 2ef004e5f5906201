/* What the files of this folder share. */
#pragma once

#include "analysis/waits/waits.h"
#include "base/thread_control.h"
#include "hotspot/threads/threads.h"

/* Of the object that a thread is parked on. */
enum blocker_kind {
    BLOCKER_OTHER, /* a condition, a queue, a pool, a latch: idle threads wait there too */
    BLOCKER_LOCK,
    BLOCKER_OWNABLE, /* someone's own synchroniser, which is a lock while it has an owner */
    BLOCKER_FUTURE,
};

/* A view for each reading, which shares what is known of classes with the last few. */
struct poller {
    struct view base;
    struct address_map kinds; /* by class */
    uint64_t opened_us;
};

/* Returns whether it has forgotten the earlier readings, as it does every few seconds. */
bool poller_open_view(struct poller *poller, struct jvm *jvm, struct view *view);
void poller_clear(struct poller *poller);

enum blocker_kind blocker_kind_of(struct poller *poller, struct view *view, uint64_t blocker);
bool is_held_as_lock(struct view *view, uint64_t blocker, enum blocker_kind kind);

/* Visits the virtual threads that may wait for another thread, with their states and blockers. */
typedef void virtual_visitor(void *context, struct view *view, const struct java_thread *thread);
void visit_waiting_virtual(struct view *view, const struct java_threads *platform,
                           virtual_visitor *visit, void *context);

/* Work that began at that CPU time may be done again so as to take 0.1% of a processor. */
uint64_t next_affordable_us(uint64_t began_cpu_us);
