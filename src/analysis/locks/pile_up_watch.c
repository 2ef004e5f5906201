/* Looks again at small pile-ups while the JVM runs, since those that move are no alarm. */
#include "analysis/locks/pile_ups.h"
#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/virtual_threads.h"

#define MOST_WATCHED 64
#define WATCH_US 10000
/* A holder that runs may be waiting for a processor. */
#define WATCH_RUNNING_US 100000
#define WATCH_INTERVAL_US 1000

/* Heap addresses and a lock's owner can be compared only until a collection. */
static bool has_moved(struct view *view, const struct thread_stack *thread, bool compares_objects) {
    const struct java_thread *before = thread->java;
    struct java_thread now;
    if (!before || before->is_virtual)
        return false;
    if (!java_thread_read(view, before->address, &now) ||
        now.last_java_sp != before->last_java_sp || now.awaited.monitor != before->awaited.monitor)
        return true;
    if (!compares_objects)
        return false;
    thread_object_read(view, &now);
    mounted_thread_read(view, &now);
    awaited_read(view, &now);
    return now.state != before->state || (now.awaited.owner.kind == before->awaited.owner.kind &&
                                          now.awaited.owner.value != before->awaited.owner.value);
}

/* An unmounted thread has no record in the VM. Its queue moves on, or its own state changes. */
static bool unmounted_has_moved(struct view *before, struct view *now,
                                const struct thread_stack *thread) {
    uint64_t self = thread->java->object, lock = thread->awaited.object;
    if (thread->awaited.kind == WAITS_PARKED &&
        object_at(before, lock, "head") != object_at(now, lock, "head"))
        return true;
    return number_at(before, self, "state") != number_at(now, self, "state");
}

static bool pile_has_moved(const struct wait_graph *graph, struct view *view,
                           const struct pile_up *pile) {
    uint64_t collections = graph->debuggee->capture.heap.collections;
    uint32_t value;
    if (pile->resource->watched_address &&
        memory_read(&view->memory, pile->resource->watched_address, &value, sizeof value) &&
        value != pile->resource->watched_value)
        return true;
    for (size_t i = 0; i < MIN(pile->waiters.count, MOST_WATCHED); i++)
        if (has_moved(view, pile->waiters.items[i], false))
            return true;
    const struct thread_stack *first = pile->waiters.items[0];
    return (first->java && first->java->is_virtual ? unmounted_has_moved(graph->view, view, first)
                                                   : has_moved(view, first, true)) &&
           no_collection_since(view, collections);
}

static bool needs_watching(const struct pile_up *pile) {
    return pile->finding->severity == SEVERITY_SUSPECT && pile->count < CROWD;
}

/* In a core or a held JVM, a lock that is held for a moment looks like one that is held for good.
 */
static void doubt_pile_ups(struct wait_graph *graph) {
    for (size_t i = 0; i < graph->pile_ups.count; i++) {
        struct pile_up *pile = graph->pile_ups.items[i];
        if (needs_watching(pile) && has_running_holder(pile)) {
            pile->finding->severity = SEVERITY_NOTE;
            finding_add_evidence(
                pile->finding, "this is one instant, so the holder may have been about to let go");
        }
    }
}

/* The time since the stop counts, so a large dump waits no longer for this. */
void confirm_pile_ups(struct wait_graph *graph) {
    if (!debuggee_runs(graph->debuggee))
        doubt_pile_ups(graph);
    for (bool goes_on = debuggee_runs(graph->debuggee); goes_on;) {
        AUTO_VIEW struct view view;
        view_open_later(&view, graph->view);
        uint64_t watched_us = monotonic_us() - graph->debuggee->stop.released_us;
        goes_on = false;
        for (size_t i = 0; i < MIN(graph->pile_ups.count, MOST_WATCHED); i++) {
            struct pile_up *pile = graph->pile_ups.items[i];
            if (!needs_watching(pile))
                continue;
            if (pile_has_moved(graph, &view, pile)) {
                pile->finding->severity = SEVERITY_NOTE;
                pile->finding->is_moving = true;
                finding_add_evidence(pile->finding,
                                     "some of these threads went on within moments of the dump");
            } else {
                goes_on |= watched_us < (has_running_holder(pile) ? WATCH_RUNNING_US : WATCH_US);
            }
        }
        if (goes_on)
            usleep(WATCH_INTERVAL_US);
    }
}
