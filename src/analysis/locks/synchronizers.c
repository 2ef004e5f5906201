/* Semaphores, latches, StampedLock, conditions, queues and Object.wait, which record no holder. */
#include "analysis/locks/wait_graph.h"
#include "base/writer.h"
#include "hotspot/objects/objects.h"

#define CONCURRENT "java.util.concurrent."
#define PRIMITIVE_DEPTH 12
#define MOST_QUEUED 1000000
#define FRONT_LENGTH 3
#define LONGEST_FRONT 64
/* StampedLock's RBITS, RFULL and WBIT */
#define STAMPED_READERS 127
#define STAMPED_MOST_READERS 126
#define STAMPED_WRITER 128

enum { AS_SYNCHRONIZER = 4, AS_SIGNALLED, AS_TAKER, AS_PUTTER };

static int64_t waiter_id(struct view *view, uint64_t node) {
    return number_at(view, object_at(view, node, "waiter") ?: object_at(view, node, "thread"),
                     "tid");
}

/* By `prev`, since `next` is set late. Until JDK 13 the fields have other names. */
const thread_list *queued_threads(struct wait_graph *graph, uint64_t synchronizer) {
    static const thread_list NONE = {0};
    struct view *view = graph->view;
    thread_list *queue = address_map_get(&graph->memo, synchronizer);
    if (queue)
        return queue;
    queue = arena_alloc(view->arena, sizeof *queue);
    if (!address_map_put(&graph->memo, synchronizer, queue))
        return &NONE;
    uint64_t node = object_at(view, synchronizer, "tail") ?: object_at(view, synchronizer, "wtail");
    for (size_t count = 0; node && count < MOST_QUEUED && !address_map_get(&graph->memo, node | 4);
         count++) {
        address_map_put(&graph->memo, node | 4, graph);
        int64_t id = waiter_id(view, node);
        const struct thread_stack *thread =
            id ? address_map_get(&graph->by_id, (uint64_t)id) : NULL;
        node = object_at(view, node, "prev");
        /* Of thousands of virtual threads, only the one that the rest wait behind is needed. */
        if (!thread && id && !object_at(view, node, "prev"))
            thread = thread_with_id(graph, id);
        if (thread)
            add_to_list(graph, queue, thread);
    }
    for (size_t i = 0; i < queue->count / 2; i++) {
        const struct thread_stack *later = queue->items[i];
        queue->items[i] = queue->items[queue->count - 1 - i];
        queue->items[queue->count - 1 - i] = later;
    }
    return queue;
}

/* Each node costs a read, as it lies in its own thread's part of the heap. */
thread_list front_of_queue(struct wait_graph *graph, uint64_t synchronizer,
                           bool (*suffices)(const struct thread_stack *thread)) {
    struct view *view = graph->view;
    thread_list front = {0};
    uint64_t node = object_at(view, synchronizer, "head"), next;
    for (size_t i = 0; i < LONGEST_FRONT && (next = object_at(view, node, "next")) && next != node;
         i++) {
        const struct thread_stack *thread = thread_with_id(graph, waiter_id(view, node = next));
        if (!thread)
            continue;
        add_to_list(graph, &front, thread);
        if (suffices ? suffices(thread) : front.count == FRONT_LENGTH)
            return front;
    }
    return *queued_threads(graph, synchronizer);
}

static void describe_semaphore(struct wait_graph *graph, struct resource *resource) {
    int64_t permits = number_at(graph->view, resource->object, "state");
    resource->kind = RESOURCE_CAPACITY;
    resource->name =
        graph_text(graph, "a permit of %s", object_phrase(graph, "Semaphore", resource->object));
    resource->state = graph_text(graph, "it has %" PRId64 " %s left", permits,
                                 plural((uint64_t)permits, "permit", "permits"));
    resource->next = "Find what keeps the threads that have the permits, and check that every path "
                     "releases its permit.";
}

static void describe_latch(struct wait_graph *graph, struct resource *resource) {
    resource->kind = RESOURCE_EVENT;
    resource->name = object_phrase(graph, "CountDownLatch", resource->object);
    resource->state = graph_text(graph, "its count is %" PRId64,
                                 number_at(graph->view, resource->object, "state"));
    resource->next = "Find the threads that should count it down, and do that in a finally block.";
}

static void describe_stamped_lock(struct wait_graph *graph, struct resource *resource) {
    uint64_t state = (uint64_t)number_at(graph->view, resource->object, "state");
    uint64_t readers = state & STAMPED_READERS;
    if (readers >= STAMPED_MOST_READERS)
        readers = STAMPED_MOST_READERS +
                  (uint64_t)number_at(graph->view, resource->object, "readerOverflow");
    resource->name = object_phrase(graph, "StampedLock", resource->object);
    resource->has_unknown_holders = readers || state & STAMPED_WRITER;
    resource->state = state & STAMPED_WRITER ? "a writer holds it"
                      : readers              ? graph_text(graph, "%" PRIu64 " %s it", readers,
                                                          plural(readers, "reader holds", "readers hold"))
                                             : "it is free";
    resource->next = "Look for a path that does not unlock its stamp, and for a thread that locks "
                     "it twice: a StampedLock is not reentrant.";
    if (resource->has_unknown_holders)
        note_search_gap(graph, "a StampedLock does not record who holds it");
}

static void describe_barrier(struct resource *resource) {
    resource->kind = RESOURCE_EVENT;
    resource->name = "the other parties of a barrier";
    resource->next = "Find the parties that have not arrived.";
}

/* A thread that has been signalled stays parked on the condition until it can have the lock. */
static bool resolve_signalled(struct wait_graph *graph, struct thread_stack *thread) {
    struct view *view = graph->view;
    uint64_t sync = object_at(view, thread->awaited.object, "this$0");
    uint64_t owner = object_at(view, sync, "exclusiveOwnerThread");
    if (!owner &&
        !(sync && class_ancestor_named(view, object_class(view, sync),
                                       "java/util/concurrent/locks/ReentrantReadWriteLock$Sync")))
        return false;
    const thread_list *queue = queued_threads(graph, sync);
    if (!address_map_get(&graph->memo, sync | 3) && address_map_put(&graph->memo, sync | 3, graph))
        for (size_t i = 0; i < queue->count; i++)
            address_map_put(&graph->memo, (uintptr_t)queue->items[i] | 3, graph);
    if (!address_map_get(&graph->memo, (uintptr_t)thread | 3))
        return false;
    if (!owner) {
        wait_for_read_write_lock(graph, thread, sync);
        return true;
    }
    struct resource *resource = wait_for(graph, thread, sync, AS_SIGNALLED);
    if (!resource->name) {
        resource->object = sync;
        resource->name =
            graph_text(graph, "%s, having been signalled",
                       object_phrase(graph, class_java_name(view, object_class(view, sync)), sync));
        add_holder(graph, resource, thread_of_object(graph, owner));
    }
    return true;
}

/* The outermost of the JDK's frames that wait, if that is a method of a queue. */
static const struct java_method *queue_method(const struct thread_stack *thread) {
    const struct java_method *found = NULL;
    for (size_t i = 0; i < thread->frame_count; i++) {
        const struct java_method *method = thread->frames[i].site->method;
        if (method && !starts_with(method->name, "java.") && !starts_with(method->name, "jdk.") &&
            !starts_with(method->name, "sun."))
            break;
        if (method && starts_with(method->name, CONCURRENT) &&
            (ends_with(method->class_name, "Queue") || ends_with(method->class_name, "Deque")))
            found = method;
    }
    return found;
}

static const char *queue_state(struct wait_graph *graph, const struct thread_stack *thread,
                               const struct java_method *method) {
    struct view *view = graph->view;
    uint64_t queue = frame_object_of_class(graph, thread, method->class_name);
    struct word count = object_get(view, word_of(queue), "count");
    if (is_read(count) &&
        class_field_inherited(view, object_class(view, queue), "count").type == 'L')
        count = object_get(view, count, "value");
    uint64_t capacity = (uint64_t)number_at(view, queue, "capacity")
                            ?: array_length(view, object_at(view, queue, "items"));
    if (!is_read(count))
        return NULL;
    return capacity && capacity < INT32_MAX
               ? graph_text(graph, "it has %" PRIu64 " of at most %" PRIu64 " elements",
                            count.value, capacity)
               : graph_text(graph, "it has %" PRIu64 " %s", count.value,
                            plural(count.value, "element", "elements"));
}

static void resolve_queue(struct wait_graph *graph, struct thread_stack *thread,
                          const struct java_method *method) {
    const char *verb = method->method_name;
    bool puts =
        starts_with(verb, "put") || starts_with(verb, "offer") || strcasestr(verb, "transfer");
    struct resource *resource =
        wait_for(graph, thread, thread->awaited.object ?: method->class_address,
                 puts ? AS_PUTTER : AS_TAKER);
    /* The state takes another walk, which a lone consumer is not worth. */
    if (resource->waiters.count == (puts ? 1 : 2))
        resource->state = queue_state(graph, thread, method);
    if (resource->name)
        return;
    const char *type = method->class_name + strlen(CONCURRENT);
    resource->kind = puts ? RESOURCE_CAPACITY : RESOURCE_SUPPLY;
    resource->object = thread->awaited.object;
    resource->has_unknown_holders = true;
    resource->name = graph_text(graph, "%s %s %s", puts ? "room in" : "an element of",
                                *type == 'A' ? "an" : "a", type);
    resource->next = puts ? "Find out why its consumers do not keep up, or have stopped."
                          : "If it is a pool, find what keeps the threads that have taken its "
                            "elements, and check that every path returns its element.";
}

bool resolve_synchronizer(struct wait_graph *graph, struct thread_stack *thread) {
    static const struct {
        const char *class_name;
        void (*describe)(struct wait_graph *graph, struct resource *resource);
    } KINDS[] = {{"java/util/concurrent/Semaphore$Sync", describe_semaphore},
                 {"java/util/concurrent/CountDownLatch$Sync", describe_latch},
                 {"java/util/concurrent/locks/StampedLock", describe_stamped_lock}};
    const struct awaited *awaited = &thread->awaited;
    const char *type = thread->wait ? thread->wait->object.type : NULL;
    bool is_condition = type && ends_with(type, "$ConditionObject");
    if (is_condition && resolve_signalled(graph, thread))
        return true;
    if (!thread->java || thread->java->state_detail == DETAIL_SLEEPING ||
        !(thread->wait || thread->java->state_detail) || is_idle_thread(graph, thread))
        return false;
    const struct java_method *method = queue_method(thread);
    if (method)
        resolve_queue(graph, thread, method);
    if (method || !awaited->object)
        return method != NULL;
    struct resource *resource = wait_for(graph, thread, awaited->object, AS_SYNCHRONIZER);
    if (resource->name)
        return true;
    resource->object = awaited->object;
    resource->has_unknown_holders = true;
    for (size_t i = 0; !resource->name && awaited->kind == WAITS_PARKED && i < COUNT_OF(KINDS); i++)
        if (class_ancestor_named(graph->view, awaited->klass, KINDS[i].class_name))
            KINDS[i].describe(graph, resource);
    if (java_frame_named(thread, CONCURRENT "CyclicBarrier.", PRIMITIVE_DEPTH) ||
        java_frame_named(thread, CONCURRENT "Phaser.", PRIMITIVE_DEPTH))
        describe_barrier(resource);
    if (resource->name)
        return true;
    if (java_frame_named(thread, CONCURRENT "locks.Reentrant", PRIMITIVE_DEPTH) && !is_condition) {
        resource->name = object_phrase(graph, type, awaited->object);
        resource->has_unknown_holders = false; /* it is being handed over */
        return true;
    }
    resource->kind = RESOURCE_SUPPLY;
    resource->name =
        graph_text(graph, "%s %s", awaited->kind == WAITS_PARKED ? "a signal of" : "a notify on",
                   object_phrase(graph, is_condition ? "Condition" : type, awaited->object));
    resource->next = "Find the threads that should signal it. If it guards a pool, check that "
                     "every path returns what it has borrowed.";
    return true;
}
