/* glibc's mutexes and rwlocks, which record the tid of their owner, and pthread_join. */
#include <linux/futex.h>

#include "analysis/vm/vm_waits.h"
#include "base/writer.h"
#include "native/symbols.h"

#define MOST_LIBC_FRAMES 6

/* How pthread_mutex_t begins on both processors (bits/struct_mutex.h). */
struct glibc_mutex {
    uint32_t lock, count;
    int32_t owner;
    uint32_t users, kind;
};

/* Of `kind` (nptl/pthreadP.h). */
enum { MUTEX_ROBUST = 16, MUTEX_INHERITS = 32, MUTEX_SHARED = 128 };
#define MUTEX_CONTENDED 2
#define LARGEST_TID (1 << 22)

/* How pthread_rwlock_t begins from glibc 2.25 (bits/struct_rwlock.h). */
struct glibc_rwlock {
    uint32_t readers, writers, phase_futex, writers_futex, padding[2];
    int32_t writer, is_shared;
};

/* Of `readers`, and of the two futexes (nptl/pthreadP.h). */
enum { WRITE_PHASE = 1, WRITE_LOCKED = 2, READERS_WAIT = 4, READER_SHIFT = 3, FUTEX_USED = 2 };

enum libc_call { CALL_OTHER, CALL_UNNAMED, CALL_MUTEX, CALL_READ_LOCK, CALL_WRITE_LOCK, CALL_JOIN };

static bool is_glibc(const struct site *site) {
    return site->module &&
           (starts_with(site->module, "libc.so.6") || starts_with(site->module, "libc-") ||
            starts_with(site->module, "libpthread"));
}

static enum libc_call call_named(const char *function) {
    if (starts_with(function, "mutex_") && !strstr(function, "unlock"))
        return CALL_MUTEX;
    if (starts_with(function, "rwlock_") && !strstr(function, "unlock"))
        return strstr(function, "rdlock") ? CALL_READ_LOCK : CALL_WRITE_LOCK;
    return strstr(function, "join") ? CALL_JOIN : CALL_OTHER;
}

/* A stripped libc names only what it exports, and some of those end in a jump to what it does not.
 */
static enum libc_call libc_call_of(const struct thread_stack *thread, const struct frame **caller) {
    enum libc_call call = CALL_UNNAMED;
    size_t first = 0;
    while (first < thread->frame_count && thread->frames[first].site->kind == FRAME_KERNEL)
        first++;
    for (size_t i = first; i < MIN(thread->frame_count, first + MOST_LIBC_FRAMES); i++) {
        const struct site *site = thread->frames[i].site;
        *caller = &thread->frames[i];
        if (!is_glibc(site))
            return i > first ? call : CALL_OTHER;
        const char *function = site->name ? strstr(site->name, "pthread_") : NULL;
        if (site->name && call <= CALL_UNNAMED)
            call = function ? call_named(function + strlen("pthread_")) : CALL_OTHER;
        if (function && call == CALL_OTHER)
            break;
    }
    return call == CALL_UNNAMED ? CALL_OTHER : call;
}

static const char *lock_phrase(struct wait_graph *graph, const char *type, uint64_t address) {
    struct module *module = modules_at(graph->view->jvm->modules, address);
    struct symbol symbol;
    if (module && starts_with(module->name, "ld-"))
        return object_phrase(graph, "dynamic loader's lock", address);
    if (module && module_symbol_at(module, address, &symbol))
        type = graph_text(graph, "%s %s", type, symbol.name);
    return graph_text(graph, "%s%s%s", object_phrase(graph, type, address), module ? " of " : "",
                      module ? module->name : "");
}

static void add_owner(struct wait_graph *graph, struct resource *resource, int tid,
                      bool is_shared) {
    const struct thread_stack *owner = thread_with_tid(graph, tid);
    if (owner) {
        add_holder(graph, resource, owner);
        return;
    }
    resource->has_unknown_holders = true;
    if (!is_shared && knows_every_tid(graph)) {
        resource->kind = RESOURCE_LOCK;
        resource->dead_end = graph_text(
            graph, "its owner, the thread with tid %d, has ended without unlocking it", tid);
        resource->next = "Only a restart frees it. Unlock it on every path out of the native code.";
        return;
    }
    resource->state = graph_text(graph, "its owner has the tid %d, %s", tid,
                                 is_shared ? "and may be in another process" : "and was not found");
    note_search_gap(graph, "the owner of a native lock cannot be found");
}

/* Where no name says so, the futex and the words after it must agree that this is a mutex. */
static bool looks_like_mutex(const struct futex_wait *wait, const struct glibc_mutex *mutex) {
    if (mutex->kind & (MUTEX_ROBUST | MUTEX_INHERITS))
        return (mutex->lock & FUTEX_WAITERS) && mutex->owner &&
               (mutex->lock & FUTEX_TID_MASK) == (uint32_t)mutex->owner;
    /* glibc's private locks look alike, but are taken without a timeout. */
    return wait->has_timeout && wait->value == MUTEX_CONTENDED && mutex->lock == MUTEX_CONTENDED &&
           mutex->owner > 0 && mutex->users;
}

static bool wait_for_mutex(struct wait_graph *graph, struct thread_stack *thread,
                           const struct futex_wait *wait, bool is_named,
                           const struct frame *caller) {
    struct glibc_mutex mutex;
    if (!memory_read(&graph->view->memory, wait->address, &mutex, sizeof mutex)) {
        if (is_named && wait->address)
            note_search_gap(graph, "a native lock cannot be read");
        return false;
    }
    if (!is_named && !looks_like_mutex(wait, &mutex))
        return false;
    struct resource *resource = wait_for(graph, thread, wait->address, 0);
    if (resource->name)
        return true;
    struct module *module = modules_at(graph->view->jvm->modules, wait->address);
    resource->name = lock_phrase(graph, "pthread mutex", wait->address);
    resource->watched_address = wait->address + offsetof(struct glibc_mutex, owner);
    resource->watched_value = (uint32_t)mutex.owner;
    if (is_in_libjvm(graph, caller))
        describe_vm_mutex(graph, resource, wait->address);
    else if (module && starts_with(module->name, "ld-"))
        resource->next = "Only a restart ends this. A library's constructor runs with the loader's "
                         "lock held, so move what waits or calls Java out of it, into JNI_OnLoad.";
    /* The kernel hands on a robust mutex whose owner has died. */
    bool is_handed_on = (mutex.kind & MUTEX_ROBUST) && (mutex.lock & FUTEX_OWNER_DIED);
    if (mutex.lock && mutex.owner > 0 && mutex.owner <= LARGEST_TID && !is_handed_on)
        add_owner(graph, resource, mutex.owner, mutex.kind & MUTEX_SHARED);
    return true;
}

/* The value that it expects tells which of the lock's three futexes it is
 * (pthread_rwlock_common.c). */
static uint64_t rwlock_address(const struct futex_wait *wait, bool writes) {
    if (!writes && (wait->value & READERS_WAIT))
        return wait->address;
    if (wait->value == (writes ? FUTEX_USED : FUTEX_USED | 1))
        return wait->address - offsetof(struct glibc_rwlock, phase_futex);
    return writes && wait->value == (FUTEX_USED | 1)
               ? wait->address - offsetof(struct glibc_rwlock, writers_futex)
               : 0;
}

static bool wait_for_rwlock(struct wait_graph *graph, struct thread_stack *thread,
                            const struct futex_wait *wait, bool writes) {
    uint64_t address = rwlock_address(wait, writes);
    struct glibc_rwlock lock;
    if (!address || !memory_read(&graph->view->memory, address, &lock, sizeof lock)) {
        note_search_gap(graph, "a native lock cannot be read");
        return false;
    }
    struct resource *resource = wait_for(graph, thread, address, 1);
    if (resource->name)
        return true;
    resource->name = lock_phrase(graph, "pthread rwlock", address);
    resource->watched_address = address;
    resource->watched_value = lock.readers;
    uint32_t readers = lock.readers >> READER_SHIFT;
    if ((lock.readers & WRITE_PHASE) && (lock.readers & WRITE_LOCKED) && lock.writer > 0) {
        add_owner(graph, resource, lock.writer, lock.is_shared);
    } else if (!(lock.readers & WRITE_PHASE) && readers) {
        resource->has_unknown_holders = true;
        resource->state = graph_text(graph, "it has %" PRIu32 " %s", readers,
                                     plural(readers, "reader", "readers"));
        note_search_gap(graph, "a pthread rwlock does not record its readers");
    }
    return true;
}

/* It waits for the kernel to clear the other's tid (pthread_join_common.c). */
static bool wait_for_end(struct wait_graph *graph, struct thread_stack *thread,
                         const struct futex_wait *wait) {
    const struct thread_stack *other =
        wait->value > MUTEX_CONTENDED + 1 ? thread_with_tid(graph, (int)wait->value) : NULL;
    if (!other || other == thread)
        return false;
    struct resource *resource = wait_for(graph, thread, wait->address, 2);
    if (!resource->name) {
        resource->kind = RESOURCE_OTHER;
        resource->name = "the end of a thread, with pthread_join";
        resource->relation = "namely";
        add_holder(graph, resource, other);
    }
    return true;
}

bool resolve_native_lock(struct wait_graph *graph, struct thread_stack *thread) {
    const struct frame *caller = NULL;
    struct futex_wait wait;
    enum libc_call call = libc_call_of(thread, &caller);
    /* The launcher joins the main thread for as long as the JVM lives. */
    if (call == CALL_OTHER || starts_with(caller->site->module ?: "", "libjli") ||
        !futex_wait_of(graph, thread, &wait))
        return false;
    bool waits;
    if (call == CALL_READ_LOCK || call == CALL_WRITE_LOCK)
        waits = wait_for_rwlock(graph, thread, &wait, call == CALL_WRITE_LOCK);
    else
        waits = (call != CALL_JOIN &&
                 wait_for_mutex(graph, thread, &wait, call == CALL_MUTEX, caller)) ||
                (call != CALL_MUTEX && wait_for_end(graph, thread, &wait));
    thread->has_timeout |= waits && wait.has_timeout;
    return waits;
}
