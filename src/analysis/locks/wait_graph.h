/*
 * Who waits for whom. Each waiting thread leads to one resource, and that to the threads that must
 * act. A resolver recognises one family of waits, and a reporter turns what it knows into findings.
 * Both are listed in wait_graph.c.
 *
 * Unless the view is still, the heap is read after the JVM has moved on. So a conclusion that rests
 * on it takes its severity from `proof_of`, which has the request repeated with the JVM held.
 */
#pragma once

#include "analysis/locks/diagnosis.h"
#include "hotspot/layout/known_names.h"
#include "hotspot/threads/thread_containers.h"
#include "session/request.h"

struct wait_graph {
    struct debuggee *debuggee;
    struct view *view;
    struct walker *walker;        /* of that view */
    struct thread_stack *threads; /* those of the kernel, then any unmounted ones */
    size_t kernel_count, count, capacity;
    const struct dump_request *listing; /* unless it is NULL, the unmounted that pass are shown */
    /* Unmounted threads were read later or in part, so an owner that has moved on is no gap. */
    bool is_approximate;
    bool knows_unmounted;
    bool lacks_owner; /* who may be one of those */
    bool wants_proof; /* by a request that holds the JVM */
    bool out_of_memory;
    struct diagnosis *diagnosis;
    struct findings *findings;
    ARENA_LIST(struct resource *) resources;
    ARENA_LIST(struct pile_up *) pile_ups;
    struct gc_locker *gc_locker; /* once a thread seems to wait for a collection */

    /* Only during the analysis. */
    struct contained_threads *unmounted; /* may be NULL */
    struct address_map by_id, by_key, unmounted_by_id, unlisted_by_blocker, idle_by_stack;
    /* For resolvers, by the address of an object or a thread. Its low three bits tell uses apart.
     */
    struct address_map memo;
    struct owner_index *owners;
};

static inline bool is_the_vm_thread(const struct thread_stack *thread) {
    return !thread->java && strcmp(thread->name ?: "", NAME_VM_THREAD) == 0;
}

static inline void note_search_gap(struct wait_graph *graph, const char *why) {
    graph->diagnosis->search_gap = graph->diagnosis->search_gap ?: why;
}

/* wait_graph.c. Those that return bool are false without memory. */

/* Gives it a diagnosis. `unmounted` may be NULL. */
bool wait_graph_analyze(struct wait_graph *graph, struct contained_threads *unmounted);

void wait_graph_end_analysis(struct wait_graph *graph);

/* Makes it the dump. */
bool wait_graph_publish(struct wait_graph *graph, const struct dump_request *request,
                        bool all_virtual);

/* resources.c: what resolvers and reporters build on. */

/*
 * Makes the thread wait for the resource with that key, which is an address and one of 16 variants.
 * If its `name` is NULL it is new, and the caller fills it in. Never NULL.
 */
struct resource *wait_for(struct wait_graph *graph, struct thread_stack *thread, uint64_t address,
                          unsigned variant);

/* With NULL, it notes that a recorded holder cannot be found. */
void add_holder(struct wait_graph *graph, struct resource *resource,
                const struct thread_stack *holder);

void add_to_list(struct wait_graph *graph, thread_list *list, const struct thread_stack *thread);

/* NULL if there is none. An unmounted virtual thread joins the graph, and is resolved in its turn.
 */
struct thread_stack *thread_with_id(struct wait_graph *graph, int64_t java_id);
struct thread_stack *thread_of_object(struct wait_graph *graph, uint64_t thread_object);

/* Whether it waits for something that will never come. Only for reporters. */
static inline bool is_stuck(const struct thread_stack *thread) {
    return thread->resource && thread->resource->is_stuck && !thread->has_timeout;
}

/* Whether it waits for nothing but, at most, a processor or the JVM. */
static inline bool is_on_its_way(const struct thread_stack *thread) {
    return thread->java && !thread->resource && !thread->did_not_stop &&
           !acting_thread(thread)->state_detail && thread->java->vm_state != VM_IN_NATIVE;
}

/* SEVERITY_PROBLEM if all that was read is of one instant. Else a suspect, until it is repeated. */
enum severity proof_of(struct wait_graph *graph);

/* Whether it waits for work, as the threads of an idle pool do. */
bool is_idle_thread(struct wait_graph *graph, const struct thread_stack *thread);

/* The method that a thread waits in lies within so many Java frames of the top. */
#define WAIT_DEPTH 14

/* The innermost of its first `depth` Java frames whose name begins so, or NULL. */
const struct frame *java_frame_named(const struct thread_stack *thread, const char *prefix,
                                     size_t depth);

/* frame_objects.c: the objects that a thread's frames refer to. Each call walks it again. */

struct frame_object {
    uint64_t address, klass;
    const struct frame *frame;
};

typedef ARENA_LIST(struct frame_object) frame_object_list;

/* Innermost first. A compiled frame has only those that it still needs. */
frame_object_list frame_objects(struct wait_graph *graph, const struct thread_stack *thread);

/* The first of them that is an instance of that class, such as "java/lang/Thread". Or 0. */
uint64_t frame_object_of_class(struct wait_graph *graph, const struct thread_stack *thread,
                               const char *class_name);

/* phrases.c: parts of the texts of findings. They are in the view's arena, and never NULL. */

const char *graph_text(struct wait_graph *graph, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* `"main"`, in its quotes. */
const char *thread_phrase(struct wait_graph *graph, const struct thread_stack *thread);

/* `"a", "b" and 5 more` */
const char *threads_phrase(struct wait_graph *graph, thread_list threads);

/* ` in com.acme.Cache.refresh (Cache.java:41)`, or nothing. */
const char *place_phrase(struct wait_graph *graph, const struct thread_stack *thread);

/* If its place is in a library, adds the application's frames that led there as evidence. */
void add_callers(struct wait_graph *graph, struct finding *finding,
                 const struct thread_stack *thread);

/* What follows "is": `waiting for ...`, `sleeping`, `running`. */
const char *doing_phrase(struct wait_graph *graph, const struct thread_stack *thread);

/* `"main" is waiting for ... in ..., held by "worker"` */
const char *wait_phrase(struct wait_graph *graph, const struct thread_stack *thread);

/* `the Semaphore <0x00000000fe2a1b30>` */
const char *object_phrase(struct wait_graph *graph, const char *type, uint64_t address);

void finding_add_threads(struct finding *finding, thread_list threads);

/* unmounted.c */

/* Those that are to be shown, and enough of those that wait to find every deadlock and pile-up. */
bool add_unmounted_threads(struct wait_graph *graph, struct contained_threads *found);
struct thread_stack *add_unmounted_with_id(struct wait_graph *graph, int64_t java_id);
void add_unmounted_with_lock_stacks(struct wait_graph *graph);
void walk_unmounted(struct wait_graph *graph, struct thread_stack *thread);

/* Sets each resource's `unlisted`. */
void count_unlisted_waiters(struct wait_graph *graph);

/* Resolvers. Each returns whether the wait is one of its own, and then may have called wait_for. */

bool resolve_owned_lock(struct wait_graph *graph, struct thread_stack *thread);
bool resolve_read_write_lock(struct wait_graph *graph, struct thread_stack *thread);
bool resolve_synchronizer(struct wait_graph *graph, struct thread_stack *thread);

/* Reporters. They run once every resource knows whether it is stuck. */

void report_deadlocks(struct wait_graph *graph);
void report_pile_ups(struct wait_graph *graph);

/* owners.c */

void index_owners(struct wait_graph *graph);

/* Whether a selected thread waits, in the end, for one that the graph does not have. */
bool selection_lacks_owner(const struct wait_graph *graph, const struct dump_request *request);

/* read_write_locks.c */

/* For a thread in the queue of a ReentrantReadWriteLock that no writer owns. */
void wait_for_read_write_lock(struct wait_graph *graph, struct thread_stack *thread, uint64_t sync);

/* synchronizers.c */

/* The threads in the queue of an AbstractQueuedSynchronizer or a StampedLock, the first first. */
const thread_list *queued_threads(struct wait_graph *graph, uint64_t synchronizer);

/* The same, but it may end after the first for which `suffices`, or with NULL after a few. */
thread_list front_of_queue(struct wait_graph *graph, uint64_t synchronizer,
                           bool (*suffices)(const struct thread_stack *thread));

/* moved_locks.c */

/* Whether ZGC may have moved the object of a lock before it was read. */
bool locks_may_have_moved(const struct wait_graph *graph);

/* stuck.c */

/* Sets each resource's `is_stuck`, and lists the cycles among those as deadlocks. */
void find_deadlocks(struct wait_graph *graph);

/* pinned_carriers.c */

/* The carriers that have a virtual thread, if no other carrier will run one. Else none. */
thread_list occupied_carriers(struct wait_graph *graph);

void find_pinned_carriers(struct wait_graph *graph);

/* suspects.c */

/* For a resource whose holders are not recorded: adds the threads that may be those as evidence. */
void add_suspects(struct wait_graph *graph, struct finding *finding,
                  const struct resource *resource, thread_list waiters);

/* stalls.c */

/* The contended locks, and the threads that hold up the VM or our stop. */
void find_stalls(struct wait_graph *graph);

/* These come last, and watch a JVM that runs: a safepoint or a lock takes a moment in any JVM. */
void report_stalls(struct wait_graph *graph);
void confirm_pile_ups(struct wait_graph *graph);
