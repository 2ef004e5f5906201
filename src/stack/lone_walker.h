/*
 * Walks one thread at a time, again and again, while the others run. Unlike a request, it keeps
 * what it has decoded, and checks after each walk that what the walk used is still in the target.
 */
#pragma once

#include "stack/request.h"

/* Set `debuggee`, and zero the rest. It must make no request meanwhile. */
struct lone_walker {
    struct debuggee *debuggee;
    unsigned generation;  /* changes when sites are freed */
    uint64_t collections; /* when the methods that are kept were read */
    struct noted_pcs noted;
};

struct lone_capture {
    struct captured_thread thread; /* its `java` points to the next member, so it cannot move */
    struct java_thread java;
    struct heap_activity heap;
    bool knows_heap;
    uint64_t blobs_read;
    struct arena arena;
};

void lone_walker_forget(struct lone_walker *walker);

/* The same, if it keeps too much. Each walk begins with this. */
void lone_walker_trim(struct lone_walker *walker);

/* Reads the mappings, and opens every new library. No thread may be stopped meanwhile. */
bool lone_walker_update_modules(struct lone_walker *walker, struct error *error);

/*
 * Copies what a thread may change. `java_thread` may be 0 or out of date, and `own_id` is the
 * thread's id in the JVM's namespace. Clear the capture afterwards.
 */
void lone_capture_take(struct lone_walker *walker, struct lone_capture *capture,
                       const struct target_thread *thread, uint64_t java_thread, int own_id);

/* The same without its stack, which a perf sample is to give. */
void lone_capture_begin(struct lone_walker *walker, struct lone_capture *capture,
                        const struct target_thread *thread, uint64_t java_thread, int own_id);

/* Reads what a capture will, so that the stop does not begin with the processor's caches cold. */
void lone_rehearse(struct lone_walker *walker, const struct target_thread *last,
                   uint64_t java_thread);

void lone_capture_clear(struct lone_capture *capture);

/* If not, a walk can be trusted only if the thread stands still until it ends. */
bool lone_capture_lasts(const struct lone_capture *capture);

enum lone_verdict {
    LONE_SOUND,
    LONE_PUZZLING, /* its frames are right, but with nothing kept there might be more */
    LONE_DOUBTFUL, /* code may have been replaced: capture again, and walk it standing still */
    LONE_LIBRARY_REPLACED, /* update the modules, and capture again */
};

/*
 * Fills the frames of `stack` and how the walk ended. They last until the next call of any kind.
 * If the thread neither was stopped nor stands still, the caller must tell that its code was there.
 */
enum lone_verdict lone_walk(struct lone_walker *walker, const struct lone_capture *capture,
                            bool stands_still, struct thread_stack *stack);

/* For such a thread, or one that stands still. A doubt makes it forget, so a second walk has none.
 */
enum lone_verdict lone_walk_twice(struct lone_walker *walker, const struct lone_capture *capture,
                                  bool stands_still, struct thread_stack *stack);
