/* Thread.join. It waits on a platform thread's own monitor, or on a virtual thread's latch. */
#include "analysis/tasks/task_parts.h"
#include "base/writer.h"
#include "hotspot/threads/virtual_threads.h"

/* Object.wait takes up to two frames. */
#define JOIN_DEPTH 3

static uint64_t termination_latch(struct view *view, uint64_t thread_object) {
    return object_at(view, object_at(view, thread_object, "termination"), "sync");
}

/* A compiled join keeps no reference to the thread. But one that waits is in the graph. */
static uint64_t joined_virtual_thread(struct wait_graph *graph, const struct thread_stack *thread) {
    struct view *view = graph->view;
    struct task_index *index = task_index_of(graph);
    uint64_t latch = thread->wait->object.address;
    while (index->joinable < graph->count) {
        const struct java_thread *java = acting_thread(&graph->threads[index->joinable++]);
        if (java && java->is_virtual)
            remember(graph, MEMO_JOINED, termination_latch(view, java->object), java);
    }
    const struct java_thread *joined = recall(graph, MEMO_JOINED, latch);
    if (joined)
        return joined->object;
    frame_object_list objects = rationed_frame_objects(graph, thread);
    for (size_t i = 0; i < objects.count; i++)
        if (termination_latch(view, objects.items[i].address) == latch)
            return objects.items[i].address;
    return 0;
}

bool resolve_join(struct wait_graph *graph, struct thread_stack *thread) {
    const struct frame_lock *wait = thread->wait;
    uint64_t object = wait ? wait->object.address : 0, joined = object;
    if (!object)
        return false;
    if (ends_with(wait->object.type ?: "", "CountDownLatch$Sync") &&
        java_frame_named(thread, "java.lang.VirtualThread.joinNanos", WAIT_DEPTH))
        joined = joined_virtual_thread(graph, thread);
    else if (wait->state != LOCK_WAITED_ON ||
             !(java_frame_named(thread, "java.lang.Thread.join", JOIN_DEPTH) ||
               java_frame_named(thread, "java.lang.VirtualThread.joinNanos", JOIN_DEPTH)))
        return false;
    struct resource *resource = wait_for(graph, thread, object, AS_THREAD_END);
    if (resource->name)
        return true;
    resource->kind = RESOURCE_EVENT;
    resource->object = object;
    resource->name = "the end of a thread";
    resource->relation = "namely";
    resource->next =
        "Do not join a thread while holding what it needs, and give the join a timeout.";
    if (!joined || !thread_has_ended(graph->view, joined))
        add_holder(graph, resource, thread_of_object(graph, joined));
    graph->lacks_owner |= !joined;
    return true;
}
