#include "stack/snapshot.h"

#include <sys/mman.h>

#include "hotspot/code_cache.h"
#include "hotspot/monitors.h"
#include "hotspot/safepoints.h"
#include "hotspot/thread_objects.h"
#include "hotspot/virtual_threads.h"
#include "stack/pairing.h"

/* Of a stack whose top only its mapping tells, as the mapping may hold much else. */
#define MAX_UNKNOWN_STACK (256 * KIB)
/* For sizing the buffer: native frames above an anchor, or a whole thread without one. */
#define USUAL_NATIVE_STACK (2 * KIB)

static void free_buffer(struct snapshot *snapshot) {
    if (snapshot->buffer)
        munmap(snapshot->buffer, snapshot->buffer_size);
    snapshot->buffer = NULL;
    snapshot->buffer_size = 0;
}

void snapshot_clear(struct snapshot *snapshot) {
    free(snapshot->java.list.items);
    free(snapshot->threads.items);
    free_buffer(snapshot);
    *snapshot = (struct snapshot){0};
}

/* The pages are faulted in here, which keeps that cost out of the pause. */
static bool reserve_buffer(struct snapshot *snapshot, size_t size) {
    if (size <= snapshot->buffer_size)
        return true;
    if (size > MAX_COPIED)
        return false;
    size = align_up(size, 64 * KIB);
    void *buffer = snapshot->buffer
                       ? mremap(snapshot->buffer, snapshot->buffer_size, size, MREMAP_MAYMOVE)
                       : mmap(NULL, size, PROT_READ | PROT_WRITE,
                              MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
    if (buffer == MAP_FAILED)
        return false;
    snapshot->buffer = buffer;
    snapshot->buffer_size = size;
    return true;
}

static void read_java_threads(struct snapshot *snapshot, struct jvm *jvm) {
    java_threads_read(jvm, &snapshot->java);
    for (size_t i = 0; i < snapshot->java.list.count; i++) {
        struct java_thread *thread = &snapshot->java.list.items[i];
        thread_object_read(jvm, thread);
        mounted_thread_read(jvm, thread);
        if (snapshot->reads_waits)
            awaited_read(jvm, thread);
    }
    if (snapshot->reads_waits)
        safepoints_prepare(jvm, &snapshot->java);
}

static void read_stalls(struct snapshot *snapshot, struct jvm *jvm) {
    name_anonymous_owners(jvm, &snapshot->java);
    snapshot->vm_operation = vm_operation_now(jvm);
    for (size_t i = 0; i < snapshot->java.list.count; i++) {
        struct java_thread *thread = &snapshot->java.list.items[i];
        thread->is_overdue =
            (has_vm_state(thread, "_thread_in_Java") || has_vm_state(thread, "_thread_in_vm")) &&
            thread_is_overdue(jvm, thread);
    }
}

void snapshot_prepare(struct snapshot *snapshot, struct jvm *jvm, bool copy_stacks) {
    heap_activity_now(jvm, &snapshot->heap);
    jvm->is_collecting = snapshot->heap.collecting;
    read_java_threads(snapshot, jvm);
    /* It was read while it could change, and a wrong name or field must not be kept. */
    struct heap_activity after;
    if (heap_activity_now(jvm, &after) && after.collections != snapshot->heap.collections)
        jvm_forget_methods(jvm);
    size_t size = MAX_UNKNOWN_STACK;
    for (size_t i = 0; i < snapshot->java.list.count; i++) {
        const struct java_thread *thread = &snapshot->java.list.items[i];
        size += USUAL_NATIVE_STACK;
        if (range_contains(thread->stack, thread->last_java_sp))
            size += thread->stack.end - thread->last_java_sp;
    }
    if (copy_stacks)
        reserve_buffer(snapshot, size);
}

struct range used_stack(const struct jvm *jvm, const struct captured_thread *thread) {
    uint64_t sp = register_get(&thread->os.registers, jvm->arch->sp);
    const struct java_thread *java = thread->java;
    if (!sp && java && range_contains(java->stack, java->last_java_sp))
        sp = java->last_java_sp - WORD;
    const struct mapping *mapping = target_mapping_at(jvm->memory.target, sp);
    struct range used = {sp - jvm->arch->red_zone, sp + MAX_UNKNOWN_STACK};
    if (java && range_contains(java->stack, sp))
        used.end = java->stack.end;
    else if (mapping)
        used.end = MIN(used.end, mapping->range.end);
    /* Both glibc and musl put a thread's own data just above its stack. */
    if (range_contains(used, thread->os.thread_pointer))
        used.end = thread->os.thread_pointer;
    if (mapping)
        used.begin = MAX(used.begin, mapping->range.begin);
    return sp > jvm->arch->red_zone ? used : (struct range){0};
}

/* One that was left alone may move on even while the rest are held. */
static struct range range_to_copy(const struct captured_thread *thread, bool copies_all) {
    return copies_all || is_left_alone(&thread->os) ? thread->used_stack : (struct range){0};
}

static bool copy_stacks_of(struct snapshot *snapshot, struct target *target, bool all) {
    size_t count = snapshot->threads.count, total = 0;
    for (size_t i = 0; i < count; i++)
        total += MIN(range_size(range_to_copy(&snapshot->threads.items[i], all)), MAX_COPIED + 1);
    if (!total)
        return true;
    AUTO_FREE struct span *spans = calloc(count + 1, sizeof *spans);
    if (!spans || !reserve_buffer(snapshot, total + 1))
        return false;
    uint8_t *next = snapshot->buffer;
    for (size_t i = 0; i < count; i++) {
        struct range used = range_to_copy(&snapshot->threads.items[i], all);
        spans[i] = (struct span){used.begin, used.end ? next : NULL, range_size(used), 0};
        next += spans[i].size;
    }
    target->operations->read(target, spans, count);
    for (size_t i = 0; i < count; i++)
        snapshot->threads.items[i].copy = spans[i];
    return true;
}

void note_nmethods(struct jvm *jvm, const struct captured_thread *thread, struct noted_pcs *noted) {
    if (!thread->java || !jvm_has_sweeper(jvm))
        return;
    struct range code = {UINT64_MAX, 0};
    for (size_t i = 0; i < jvm->code_heap_count; i++)
        code = (struct range){MIN(code.begin, jvm->code_heaps[i].reserved.begin),
                              MAX(code.end, jvm->code_heaps[i].reserved.end)};
    blob_at(jvm, thread->os.registers.pc);
    for (size_t at = 0; at + WORD <= thread->copy.done; at += WORD) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)thread->copy.buffer + at, sizeof word);
        word = without_signature(jvm->memory.target, word);
        if (!range_contains(code, word) || range_contains(jvm->interpreter, word) ||
            noted->pcs[word % COUNT_OF(noted->pcs)] == word)
            continue;
        noted->pcs[word % COUNT_OF(noted->pcs)] = word;
        blob_at(jvm, word);
    }
}

bool snapshot_take(struct snapshot *snapshot, struct jvm *jvm, bool copy_stacks) {
    memory_refresh(&jvm->memory);
    snapshot->knows_heap = heap_activity_now(jvm, &snapshot->heap);
    jvm->is_collecting = snapshot->heap.collecting;
    read_java_threads(snapshot, jvm);
    if (snapshot->reads_waits)
        read_stalls(snapshot, jvm);
    if (!pair_threads(snapshot, jvm))
        return false;
    for (size_t i = 0; i < snapshot->threads.count; i++)
        snapshot->threads.items[i].used_stack = used_stack(jvm, &snapshot->threads.items[i]);
    snapshot->has_copies = copy_stacks && copy_stacks_of(snapshot, jvm->memory.target, true);
    if (!snapshot->has_copies)
        copy_stacks_of(snapshot, jvm->memory.target, false);
    return true;
}

void snapshot_note_nmethods(struct snapshot *snapshot, struct jvm *jvm) {
    AUTO_FREE struct noted_pcs *noted = calloc(1, sizeof *noted);
    snapshot->has_copies &= noted != NULL;
    for (size_t i = 0; snapshot->has_copies && i < snapshot->threads.count; i++)
        note_nmethods(jvm, &snapshot->threads.items[i], noted);
}

bool no_collection_since(struct jvm *jvm, uint64_t collections) {
    struct heap_activity now;
    return heap_activity_now(jvm, &now) && now.collections == collections;
}

/* Classes and nmethods that were in use at the stop outlive any collection that had begun. */
bool snapshot_still_valid(const struct snapshot *snapshot, struct jvm *jvm) {
    return snapshot->knows_heap && no_collection_since(jvm, snapshot->heap.collections) &&
           code_cache_unchanged(jvm);
}
