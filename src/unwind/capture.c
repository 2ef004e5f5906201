#include "unwind/capture.h"

#include "base/large_block.h"
#include "base/parallel.h"
#include "hotspot/code/code_cache.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/safepoints.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/virtual_threads.h"
#include "target/snapshot/snapshot.h"
#include "unwind/pairing.h"

/* The most to copy of a stack whose top only its mapping tells, as that may hold much else. */
#define MAX_UNKNOWN_STACK (256 * KIB)
/* For sizing the buffer: native frames above an anchor, or a whole thread without one. */
#define USUAL_NATIVE_STACK (2 * KIB)

static void free_buffer(struct capture *capture) {
    large_block_free(capture->buffer, capture->buffer_size);
    capture->buffer = NULL;
    capture->buffer_size = 0;
}

void capture_clear(struct capture *capture) {
    free(capture->java.list.items);
    free(capture->threads.items);
    free_buffer(capture);
    *capture = (struct capture){0};
}

static bool reserve_buffer(struct capture *capture, size_t size) {
    if (size <= capture->buffer_size)
        return true;
    if (size > MAX_COPIED)
        return false;
    size = align_up(size, 64 * KIB);
    void *buffer = large_block_grow(capture->buffer, capture->buffer_size, size);
    if (!buffer)
        return false;
    capture->buffer = buffer;
    capture->buffer_size = size;
    return true;
}

static void read_java_threads(struct capture *capture, struct view *view) {
    java_threads_read(view, &capture->java);
    for (size_t i = 0; i < capture->java.list.count; i++) {
        struct java_thread *thread = &capture->java.list.items[i];
        thread_object_read(view, thread);
        mounted_thread_read(view, thread);
        if (capture->reads_waits)
            awaited_read(view, thread);
    }
    if (capture->reads_waits)
        safepoints_prepare(view, &capture->java);
}

static void read_stalls(struct capture *capture, struct view *view) {
    name_anonymous_owners(view, &capture->java);
    capture->vm_operation = vm_operation_now(view);
    for (size_t i = 0; i < capture->java.list.count; i++) {
        struct java_thread *thread = &capture->java.list.items[i];
        thread->is_overdue = (thread->vm_state == VM_IN_JAVA || thread->vm_state == VM_IN_VM) &&
                             thread_is_overdue(view, thread);
    }
}

void capture_prepare(struct capture *capture, struct view *view, bool copy_stacks) {
    heap_activity_now(view, &capture->heap);
    view->is_collecting = capture->heap.collecting;
    read_java_threads(capture, view);
    /* It was read while it could change, and a wrong name or field must not be kept. */
    struct heap_activity after;
    if (heap_activity_now(view, &after) && after.collections != capture->heap.collections)
        decoded_drop_methods(view->decoded);
    size_t size = MAX_UNKNOWN_STACK;
    for (size_t i = 0; i < capture->java.list.count; i++) {
        const struct java_thread *thread = &capture->java.list.items[i];
        size += USUAL_NATIVE_STACK;
        if (range_contains(thread->stack, thread->last_java_sp))
            size += thread->stack.end - thread->last_java_sp;
    }
    /* That keeps the cost of fresh pages out of the pause. */
    if (copy_stacks && size > capture->buffer_size && reserve_buffer(capture, size))
        fault_in(capture->buffer, capture->buffer_size);
}

struct range used_stack(const struct view *view, const struct captured_thread *thread) {
    uint64_t sp = register_get(&thread->os.registers, view->arch->sp);
    const struct java_thread *java = thread->java;
    if (!sp && java && range_contains(java->stack, java->last_java_sp))
        sp = java->last_java_sp - WORD;
    const struct mapping *mapping = target_mapping_at(view->memory.target, sp);
    struct range used = {sp - view->arch->red_zone, sp + MAX_UNKNOWN_STACK};
    if (java && range_contains(java->stack, sp))
        used.end = java->stack.end;
    else if (mapping)
        used.end = MIN(used.end, mapping->range.end);
    /* musl and glibc (nptl/allocatestack.c) put a thread's own data just above its stack. */
    if (range_contains(used, thread->os.thread_pointer))
        used.end = thread->os.thread_pointer;
    const SavedThread *saved = saved_thread(view->memory.target, thread->os.id);
    if (saved)
        used.end = MIN(used.end, saved->stack_end);
    if (mapping)
        used.begin = MAX(used.begin, mapping->range.begin);
    return sp > view->arch->red_zone ? used : (struct range){0};
}

/* A thread that was not stopped may move on even while the rest are held. */
static struct range range_to_copy(const struct captured_thread *thread, bool copies_all) {
    return copies_all || is_left_alone(&thread->os) ? thread->used_stack : (struct range){0};
}

static bool copy_stacks_of(struct capture *capture, struct target *target, bool all) {
    size_t count = capture->threads.count, total = 0;
    for (size_t i = 0; i < count; i++)
        total += MIN(range_size(range_to_copy(&capture->threads.items[i], all)), MAX_COPIED + 1);
    if (!total)
        return true;
    AUTO_FREE struct span *spans = calloc(count + 1, sizeof *spans);
    if (!spans || !reserve_buffer(capture, total + 1))
        return false;
    uint8_t *next = capture->buffer;
    for (size_t i = 0; i < count; i++) {
        struct range used = range_to_copy(&capture->threads.items[i], all);
        spans[i] = (struct span){used.begin, used.end ? next : NULL, range_size(used), 0};
        next += spans[i].size;
    }
    target->operations->read(target, spans, count);
    for (size_t i = 0; i < count; i++)
        capture->threads.items[i].copy = spans[i];
    return true;
}

void note_nmethods(struct view *view, const struct captured_thread *thread,
                   struct noted_pcs *noted) {
    if (!thread->java || !jvm_has_sweeper(view))
        return;
    struct range code = {UINT64_MAX, 0};
    for (size_t i = 0; i < view->jvm->code_heap_count; i++)
        code = (struct range){MIN(code.begin, view->jvm->code_heaps[i].reserved.begin),
                              MAX(code.end, view->jvm->code_heaps[i].reserved.end)};
    blob_at(view, thread->os.registers.pc);
    for (size_t at = 0; at + WORD <= thread->copy.done; at += WORD) {
        uint64_t word;
        memcpy(&word, (const uint8_t *)thread->copy.buffer + at, sizeof word);
        word = without_signature(view->memory.target, word);
        if (!range_contains(code, word) || range_contains(view->jvm->interpreter, word) ||
            noted->pcs[word % COUNT_OF(noted->pcs)] == word)
            continue;
        noted->pcs[word % COUNT_OF(noted->pcs)] = word;
        blob_at(view, word);
    }
}

/* What was found by reading a thread again, or by watching it, is not in its record. */
static void restore_thread(struct captured_thread *thread, const SavedThread *saved) {
    struct java_thread *java = thread->java;
    thread->is_sampled = saved->capture == SAVED_THREAD__CAPTURE__CAPTURE_SAMPLED;
    if (!java)
        return;
    java->is_overdue = saved->is_overdue;
    if (thread->is_sampled) {
        java->is_deoptimizing = false;
        java->exception_pc = 0;
    }
    if (saved->n_anchor == 3) {
        java->last_java_sp = saved->anchor[0];
        java->last_java_fp = saved->anchor[1];
        java->last_java_pc = saved->anchor[2];
    }
}

bool capture_take(struct capture *capture, struct view *view, bool copy_stacks) {
    memory_reread(&view->memory);
    capture->knows_heap = heap_activity_now(view, &capture->heap);
    view->is_collecting = capture->heap.collecting;
    read_java_threads(capture, view);
    if (capture->reads_waits)
        read_stalls(capture, view);
    if (!pair_threads(capture, view))
        return false;
    for (size_t i = 0; i < capture->threads.count; i++) {
        struct captured_thread *thread = &capture->threads.items[i];
        const SavedThread *saved = saved_thread(view->memory.target, thread->os.id);
        if (saved)
            restore_thread(thread, saved);
        thread->used_stack = used_stack(view, thread);
    }
    capture->has_copies = copy_stacks && copy_stacks_of(capture, view->memory.target, true);
    if (!capture->has_copies)
        copy_stacks_of(capture, view->memory.target, false);
    return true;
}

void capture_note_nmethods(struct capture *capture, struct view *view) {
    AUTO_FREE struct noted_pcs *noted = calloc(1, sizeof *noted);
    capture->has_copies &= noted != NULL;
    for (size_t i = 0; capture->has_copies && i < capture->threads.count; i++)
        note_nmethods(view, &capture->threads.items[i], noted);
}

bool no_collection_since(struct view *view, uint64_t collections) {
    struct heap_activity now;
    return heap_activity_now(view, &now) && now.collections == collections;
}

/* Classes and nmethods that were in use at the stop outlive any collection that had begun. */
bool capture_still_valid(const struct capture *capture, struct view *view) {
    return capture->knows_heap && no_collection_since(view, capture->heap.collections) &&
           code_cache_unchanged(view);
}
