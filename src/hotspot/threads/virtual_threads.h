/* Virtual threads, which live in the heap. What is read while the JVM runs must be validated. */
#pragma once

#include "hotspot/threads/stack_chunks.h"
#include "hotspot/threads/threads.h"

/* Whether the JVM may have made any. */
bool jvm_has_virtual_threads(struct view *view);

/* If the thread carries one, sets `frozen` and returns its object. Else 0. */
uint64_t frozen_frames_read(struct view *view, struct java_thread *carrier, struct arena *arena);

/* The same, and it also sets `mounted`. The carrier's own object must have been read. */
void mounted_thread_read(struct view *view, struct java_thread *carrier);

/* Its state is right only if it has no carrier. */
enum virtual_reading { THREAD_READ, NOT_A_LIVE_VIRTUAL_THREAD, THREAD_UNREADABLE };
enum virtual_reading virtual_thread_read(struct view *view, uint64_t object,
                                         struct java_thread *thread);

/* Quicker: it leaves out the name, and whether a carrier has just taken the thread. */
enum virtual_reading virtual_thread_read_state(struct view *view, uint64_t object,
                                               struct java_thread *thread);

/* To enter it or to be notified. Which monitor that is, only an unmounted thread's frames tell. */
static inline bool waits_on_monitor(const struct java_thread *thread) {
    return thread->state_detail == DETAIL_ON_MONITOR;
}

/* Of any Thread object that has been started. */
bool thread_has_ended(struct view *view, uint64_t object);

/* Whether it is one of the default scheduler's threads, mounted or idle. */
bool is_carrier(struct view *view, const struct java_thread *thread);

/* How many carriers the scheduler of this one runs at once, or 0. */
int64_t carrier_parallelism(struct view *view, const struct java_thread *carrier);

/* Where a continuation's first frame returns to. 0 if neither vmStructs nor a symbol tells. */
uint64_t continuation_return_pc(struct view *view);

/* 0 until the class has been initialised. */
uint64_t virtual_thread_class(struct view *view);
