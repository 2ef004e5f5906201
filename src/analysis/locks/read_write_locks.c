/*
 * A ReentrantReadWriteLock that no writer owns. It counts its readers, but records who they are
 * only for the first, for the latest, and in a ThreadLocal of each of the others.
 */
#include "analysis/locks/wait_graph.h"
#include "base/writer.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/virtual_threads.h"

#define LOCK "java.util.concurrent.locks.ReentrantReadWriteLock"
#define QUEUED "java.util.concurrent.locks.AbstractQueued"
#define SYNC "java/util/concurrent/locks/ReentrantReadWriteLock$Sync"
#define MOST_THREAD_LOCALS 65536
#define LOCK_DEPTH 12

enum { FOR_WRITE_LOCK = 1, FOR_READ_LOCK, FOR_FREE_READ_LOCK };

struct read_hold {
    int64_t java_id;
    uint64_t count;
};

typedef ARENA_LIST(struct read_hold) hold_list;

/* Only the write lock has conditions, and a wait on one ends by taking that lock back. */
static bool wants_write_lock(const struct thread_stack *thread) {
    return java_frame_named(thread, LOCK "$WriteLock.", LOCK_DEPTH) ||
           java_frame_named(thread, QUEUED "Synchronizer$ConditionObject.", LOCK_DEPTH) ||
           java_frame_named(thread, QUEUED "LongSynchronizer$ConditionObject.", LOCK_DEPTH);
}

/* JDK 25 has made the state a long, with the readers in its upper half. */
static uint64_t read_count(struct view *view, uint64_t sync) {
    uint64_t state = (uint64_t)number_at(view, sync, "state");
    bool is_long = class_field_inherited(view, object_class(view, sync), "state").type == 'J';
    return is_long ? state >> 32 : (uint32_t)state >> 16;
}

static void note_holds_of(struct wait_graph *graph, uint64_t thread) {
    struct view *view = graph->view;
    uint64_t table = object_at(view, object_at(view, thread, "threadLocals"), "table");
    for (uint64_t i = MIN(array_length(view, table), MOST_THREAD_LOCALS); i-- > 0;) {
        uint64_t entry = array_element(view, table, i), counter = object_at(view, entry, "value");
        if (!counter || !class_is_named(view, object_class(view, counter), SYNC "$HoldCounter"))
            continue;
        struct read_hold hold = {number_at(view, thread, "tid"),
                                 (uint64_t)number_at(view, counter, "count")};
        uint64_t key = object_at(view, entry, "referent");
        hold_list *list =
            address_map_get(&graph->memo, key) ?: arena_alloc(view->arena, sizeof *list);
        if (key && hold.count)
            graph->out_of_memory |=
                !address_map_put(&graph->memo, key, list) || !ARENA_APPEND(view->arena, list, hold);
    }
}

/* One pass over every thread serves all the locks. */
static const hold_list *holds_in_thread_locals(struct wait_graph *graph, uint64_t sync) {
    static const hold_list NONE = {0};
    const uint64_t done_key = (uintptr_t)&NONE | 1;
    if (!address_map_get(&graph->memo, done_key) &&
        address_map_put(&graph->memo, done_key, graph)) {
        for (size_t i = 0; i < graph->kernel_count; i++) {
            const struct java_thread *java = graph->threads[i].java;
            if (java)
                note_holds_of(graph, java->object);
            if (java && java->mounted && !graph->unmounted)
                note_holds_of(graph, java->mounted->object);
        }
        for (size_t i = 0; graph->unmounted && i < graph->unmounted->list.count; i++)
            if (object_class(graph->view, graph->unmounted->list.items[i].object) ==
                virtual_thread_class(graph->view))
                note_holds_of(graph, graph->unmounted->list.items[i].object);
    }
    return address_map_get(&graph->memo, object_at(graph->view, sync, "readHolds")) ?: &NONE;
}

/* Returns how many of the holds that explains. */
static uint64_t add_reader(struct wait_graph *graph, struct resource *resource,
                           struct read_hold hold) {
    const struct thread_stack *reader = hold.count ? thread_with_id(graph, hold.java_id) : NULL;
    if (reader)
        add_holder(graph, resource, reader);
    return reader ? hold.count : 0;
}

static void find_readers(struct wait_graph *graph, struct resource *resource, uint64_t sync,
                         uint64_t count) {
    struct view *view = graph->view;
    uint64_t first_reader = object_at(view, sync, "firstReader");
    uint64_t counter = object_at(view, sync, "cachedHoldCounter");
    struct read_hold first = {number_at(view, first_reader, "tid"),
                              (uint64_t)number_at(view, sync, "firstReaderHoldCount")};
    struct read_hold latest = {number_at(view, counter, "tid"),
                               (uint64_t)number_at(view, counter, "count")};
    uint64_t known = add_reader(graph, resource, first) + add_reader(graph, resource, latest);
    const hold_list *others = known < count ? holds_in_thread_locals(graph, sync) : NULL;
    for (size_t i = 0; others && i < others->count; i++)
        if (others->items[i].java_id != latest.java_id)
            known += add_reader(graph, resource, others->items[i]);
    if (known >= count)
        return;
    graph->lacks_owner = true;
    add_holder(graph, resource, NULL);
    if (first_reader && first.count && thread_has_ended(view, first_reader))
        resource->dead_end =
            graph_text(graph, "\"%s\" has ended without releasing its read lock",
                       string_text(view, object_at(view, first_reader, "name")) ?: "");
    else
        note_search_gap(graph, "the holder of a read lock cannot be found");
    resource->state =
        graph_text(graph, "%s, and no living thread accounts for %" PRIu64 " of those holds",
                   resource->state, count - known);
}

static void describe_write_lock(struct wait_graph *graph, struct resource *resource,
                                uint64_t sync) {
    uint64_t count = read_count(graph->view, sync);
    resource->relation = "whose read lock is held by";
    resource->next =
        "Release the read lock before taking the write lock, and do not block while holding it.";
    if (!count)
        return;
    resource->state = count == 1
                          ? "the read lock is held once"
                          : graph_text(graph, "the read lock is held %" PRIu64 " times", count);
    find_readers(graph, resource, sync, count);
}

/* The readers that are ahead of every writer are about to be woken, and wait for nobody. */
static const struct thread_stack *writer_ahead_of(struct wait_graph *graph, uint64_t sync,
                                                  const struct thread_stack *reader) {
    static const struct thread_stack NOBODY;
    const struct thread_stack *writer = address_map_get(&graph->memo, sync | 2);
    if (!writer) {
        thread_list queue = front_of_queue(graph, sync, wants_write_lock);
        size_t ahead = 0;
        for (; ahead < queue.count && !wants_write_lock(queue.items[ahead]); ahead++)
            graph->out_of_memory |=
                !address_map_put(&graph->memo, (uintptr_t)queue.items[ahead] | 1, graph);
        writer = ahead < queue.count ? queue.items[ahead] : &NOBODY;
        address_map_put(&graph->memo, sync | 2, writer);
    }
    return writer == &NOBODY || address_map_get(&graph->memo, (uintptr_t)reader | 1) ? NULL
                                                                                     : writer;
}

void wait_for_read_write_lock(struct wait_graph *graph, struct thread_stack *thread,
                              uint64_t sync) {
    bool is_writer = wants_write_lock(thread);
    const struct thread_stack *writer = is_writer ? NULL : writer_ahead_of(graph, sync, thread);
    struct resource *resource = wait_for(graph, thread, sync,
                                         is_writer ? FOR_WRITE_LOCK
                                         : writer  ? FOR_READ_LOCK
                                                   : FOR_FREE_READ_LOCK);
    if (resource->name)
        return;
    resource->object = sync;
    resource->is_private = true;
    resource->name = graph_text(graph, "the %s lock of %s", is_writer ? "write" : "read",
                                object_phrase(graph, "ReentrantReadWriteLock", sync));
    if (is_writer) {
        describe_write_lock(graph, resource, sync);
    } else if (writer) {
        resource->relation = "queued behind the writer";
        add_holder(graph, resource, writer);
    }
}

bool resolve_read_write_lock(struct wait_graph *graph, struct thread_stack *thread) {
    if (thread->awaited.kind != WAITS_PARKED || !thread->awaited.is_lock ||
        thread->awaited.owner.kind != OWNER_NONE ||
        !class_ancestor_named(graph->view, thread->awaited.klass, SYNC))
        return false;
    wait_for_read_write_lock(graph, thread, thread->awaited.object);
    return true;
}
