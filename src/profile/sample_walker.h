/*
 * Walks one thread at a time, again and again, while the others run. Unlike a request, it keeps
 * what it has decoded, and checks after each walk that what the walk used is still in the target.
 */
#pragma once

#include "session/request.h"

/* Its debuggee must make no request meanwhile. */
struct sample_walker {
    struct debuggee *debuggee;
    struct view kept; /* only for what it has decoded: each reading opens a later view */
    struct walker frames;
    unsigned generation;  /* changes when sites are freed */
    uint64_t collections; /* when the methods that are kept were read */
    struct noted_pcs noted;
};

struct thread_sample {
    struct captured_thread thread; /* its `java` points to the next member, so it cannot move */
    struct java_thread java;
    struct heap_activity heap;
    bool knows_heap;
    uint64_t blobs_read;
    struct arena arena;
};

void sample_walker_init(struct sample_walker *walker, struct debuggee *debuggee);
void sample_walker_deinit(struct sample_walker *walker);

void sample_walker_forget(struct sample_walker *walker);

/* The same, if it keeps too much. Each walk begins with this. */
void sample_walker_trim(struct sample_walker *walker);

/* Reads the mappings, and opens every new library. No thread may be stopped meanwhile. */
bool sample_walker_update_modules(struct sample_walker *walker, struct error *error);

/*
 * Copies what a thread may change. `java_thread` may be 0 or out of date, and `own_id` is the
 * thread's id in the JVM's namespace. Clear the capture afterwards.
 */
void thread_sample_take(struct sample_walker *walker, struct thread_sample *capture,
                        const struct target_thread *thread, uint64_t java_thread, int own_id);

/* The same without its stack, which a perf sample is to give. */
void thread_sample_begin(struct sample_walker *walker, struct thread_sample *capture,
                         const struct target_thread *thread, uint64_t java_thread, int own_id);

/* Reads what a capture will, so that the stop does not begin with the processor's caches cold. */
void thread_sample_warm_up(struct sample_walker *walker, const struct target_thread *last,
                           uint64_t java_thread);

void thread_sample_clear(struct thread_sample *capture);

/* If not, a walk can be trusted only if the thread stands still until it ends. */
bool thread_sample_lasts(const struct thread_sample *capture);

enum walk_verdict {
    WALK_VALID,
    WALK_INCOMPLETE, /* its frames are right, but with nothing kept there might be more */
    WALK_STALE,      /* code may have been replaced: capture again, and walk it standing still */
    WALK_LIBRARY_REPLACED, /* update the modules, and capture again */
};

/*
 * Fills the frames of `stack` and how the walk ended. They last until the next call of any kind.
 * If the thread neither was stopped nor stands still, the caller must tell that its code was there.
 */
enum walk_verdict sample_walk(struct sample_walker *walker, const struct thread_sample *capture,
                              bool stands_still, struct thread_stack *stack);

/* For such a thread, or one that stands still. A doubt makes it forget, so a second walk has none.
 */
enum walk_verdict sample_walk_twice(struct sample_walker *walker,
                                    const struct thread_sample *capture, bool stands_still,
                                    struct thread_stack *stack);
