#include "analysis/waits/blockers.h"

#include "hotspot/objects/objects.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/thread_containers.h"
#include "hotspot/threads/virtual_threads.h"

#define RENEWAL_US 10000000
#define REST_PER_WORK 1000
#define MOST_VIRTUAL_THREADS 20000

#define CONCURRENT "java/util/concurrent/"

bool poller_open_view(struct poller *poller, struct jvm *jvm, struct view *view) {
    bool renews = !poller->opened_us || monotonic_us() - poller->opened_us > RENEWAL_US;
    if (renews) {
        poller_clear(poller);
        view_open(&poller->base, jvm, NULL);
        poller->opened_us = monotonic_us();
    }
    view_open_later(view, &poller->base);
    return renews;
}

void poller_clear(struct poller *poller) {
    view_close(&poller->base);
    address_map_clear(&poller->kinds);
}

enum blocker_kind blocker_kind_of(struct poller *poller, struct view *view, uint64_t blocker) {
    static const struct known_blocker {
        const char *ancestor;
        enum blocker_kind kind;
    } KNOWN[] = {
        {CONCURRENT "locks/ReentrantLock$Sync", BLOCKER_LOCK},
        {CONCURRENT "locks/ReentrantReadWriteLock$Sync", BLOCKER_LOCK},
        {CONCURRENT "locks/StampedLock", BLOCKER_LOCK},
        {CONCURRENT "CountDownLatch$Sync", BLOCKER_OTHER},
        {CONCURRENT "Semaphore$Sync", BLOCKER_OTHER},
        {OWNABLE_SYNCHRONIZER, BLOCKER_OWNABLE},
        {CONCURRENT "FutureTask", BLOCKER_FUTURE},
        {CONCURRENT "CompletableFuture$Signaller", BLOCKER_FUTURE},
        {CONCURRENT "ForkJoinTask", BLOCKER_FUTURE},
        {NULL, BLOCKER_OTHER},
    };
    uint64_t klass = blocker ? object_class(view, blocker) : 0;
    const struct known_blocker *known = klass ? address_map_get(&poller->kinds, klass) : NULL;
    if (known)
        return known->kind;
    if (!is_class(view, klass))
        return BLOCKER_OTHER;
    for (known = KNOWN; known->ancestor && !class_ancestor_named(view, klass, known->ancestor);)
        known++;
    address_map_put(&poller->kinds, klass, known);
    return known->kind;
}

bool is_held_as_lock(struct view *view, uint64_t blocker, enum blocker_kind kind) {
    return kind == BLOCKER_LOCK ||
           (kind == BLOCKER_OWNABLE && object_at(view, blocker, SYNCHRONIZER_OWNER));
}

void visit_waiting_virtual(struct view *view, const struct java_threads *platform,
                           virtual_visitor *visit, void *context) {
    if (!jvm_has_virtual_threads(view))
        return;
    view->memory.is_scanned = true;
    struct contained_threads found = contained_threads_find(view, platform, MOST_VIRTUAL_THREADS);
    for (size_t i = 0; i < found.list.count; i++) {
        const struct contained_thread *contained = &found.list.items[i];
        struct java_thread thread;
        if (contained->awaits_condition || (contained->is_idle && !contained->blocker) ||
            virtual_thread_read_state(view, contained->object, &thread) != THREAD_READ)
            continue;
        awaited_read(view, &thread);
        visit(context, view, &thread);
    }
    free(found.list.items);
}

uint64_t next_affordable_us(uint64_t began_cpu_us) {
    return monotonic_us() + (own_cpu_us() - began_cpu_us) * REST_PER_WORK;
}
