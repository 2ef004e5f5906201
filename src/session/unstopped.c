#include "session/unstopped.h"

#include "hotspot/code/code_cache.h"
#include "hotspot/threads/monitors.h"
#include "hotspot/threads/thread_objects.h"
#include "hotspot/threads/virtual_threads.h"
#include "target/process/peek.h"
#include "target/process/process.h"
#include "target/process/procfs.h"

#define MAX_TRIES 8
/* Each locks memory, of which a user may have little. */
#define MAX_PEEKS 32
/* For threads that wait for a processor. */
#define LONGEST_PEEK_MS 200

void copy_used_stack(const struct view *view, struct captured_thread *thread, struct arena *arena) {
    struct range used = thread->used_stack = used_stack(view, thread);
    void *buffer = range_size(used) <= MAX_COPIED ? arena_alloc(arena, range_size(used) + 1) : NULL;
    thread->copy =
        target_read_span(view->memory.target, used.begin, buffer, buffer ? range_size(used) : 0);
}

static const uint8_t *bytes_at(const struct span *span, uint64_t address) {
    return (const uint8_t *)span->buffer + (address - span->address);
}

struct range java_frames_in(const struct view *view, uint64_t anchor_sp, const struct span *copy) {
    struct range part = {anchor_sp, copy->address + copy->done};
    for (uint64_t word = 0; part.end >= part.begin + WORD; part.end -= WORD)
        if (span_read(copy, part.end - WORD, &word, WORD) &&
            without_signature(view->memory.target, word) == view->jvm->call_stub_return)
            break;
    return part;
}

static struct range java_part(const struct view *view, const struct captured_thread *thread) {
    return java_frames_in(view, thread->java->last_java_sp, &thread->copy);
}

bool java_frames_stood_still(const struct view *view, const struct captured_thread *thread) {
    const struct java_thread *java = thread->java;
    struct target *target = view->memory.target;
    if (!java || !range_contains(java->stack, java->last_java_sp) ||
        java->last_java_sp < thread->copy.address || java->vm_state == VM_IN_JAVA)
        return false;
    struct range part = java_part(view, thread);
    AUTO_FREE void *again = malloc(range_size(part) + 1);
    struct anchor anchor;
    return again && range_size(part) && target_read(target, part.begin, again, range_size(part)) &&
           anchor_read(view, target_reader(target),
                       java->address + view->layout->field.thread_anchor.place, &anchor) &&
           anchor.sp == java->last_java_sp && anchor.fp == java->last_java_fp &&
           anchor.pc == java->last_java_pc &&
           memcmp(again, bytes_at(&thread->copy, part.begin), range_size(part)) == 0;
}

enum likeness { UNLIKE, SAME_CALLS, SAME_BYTES };

static enum likeness compare_java_frames(const struct view *view,
                                         const struct captured_thread *thread,
                                         const struct span *sampled) {
    struct range part = java_part(view, thread);
    part.end = MIN(part.end, sampled->address + sampled->done);
    if (part.begin < sampled->address || !range_size(part))
        return UNLIKE;
    enum likeness likeness = SAME_BYTES;
    for (uint64_t at = part.begin, ours = 0, theirs = 0; at < part.end; at += WORD) {
        if (!span_read(&thread->copy, at, &ours, WORD) || !span_read(sampled, at, &theirs, WORD) ||
            ours == theirs)
            continue;
        if (code_cache_contains(view, without_signature(view->memory.target, ours)))
            return UNLIKE;
        likeness = SAME_CALLS;
    }
    return likeness;
}

bool shows_same_calls(const struct view *view, const struct captured_thread *thread,
                      const struct span *sampled) {
    return compare_java_frames(view, thread, sampled) != UNLIKE;
}

/* What the record says of a passing state is of another instant. */
static void take_registers(struct captured_thread *thread, const struct perf_record *sample) {
    thread->os.registers = sample->registers;
    thread->is_sampled = true;
    if (thread->java) {
        thread->java->is_deoptimizing = false;
        thread->java->exception_pc = 0;
    }
}

bool overlay_sample(struct captured_thread *thread, const struct perf_record *sample) {
    struct span *copy = &thread->copy;
    uint64_t skipped = sample->stack.address - copy->address;
    if (skipped >= copy->done)
        return false;
    *copy = (struct span){sample->stack.address, (uint8_t *)copy->buffer + skipped,
                          copy->done - skipped, copy->done - skipped};
    memcpy(copy->buffer, sample->stack.buffer, MIN(sample->stack.done, copy->done));
    take_registers(thread, sample);
    thread->java->last_java_sp = 0;
    return true;
}

bool adopt_sample(const struct view *view, struct captured_thread *thread, bool stood_still,
                  const struct perf_record *sample, struct arena *arena) {
    struct java_thread *java = thread->java;
    struct span top = sample->stack;
    enum likeness likeness = java && stood_still ? compare_java_frames(view, thread, &top) : UNLIKE;
    uint64_t top_end = top.address + top.done, end = top_end;
    if (likeness == SAME_BYTES)
        end = MAX(end, thread->copy.address + thread->copy.done);
    uint8_t *bytes = arena_alloc(arena, end - top.address + 1);
    if (!bytes)
        return false;
    memcpy(bytes, top.buffer, top.done);
    if (end > top_end)
        memcpy(bytes + top.done, bytes_at(&thread->copy, top_end), end - top_end);
    thread->copy = (struct span){top.address, bytes, end - top.address, end - top.address};
    take_registers(thread, sample);
    if (java) {
        java->last_java_sp = likeness == UNLIKE ? 0 : java->last_java_sp;
        java->frozen = likeness == SAME_BYTES ? java->frozen : NULL;
    }
    thread->used_stack = used_stack(view, thread);
    return !java || end >= thread->used_stack.end;
}

static void read_again(const struct view *of_the_stop, struct java_thread *java, bool reads_waits) {
    AUTO_VIEW struct view view;
    struct java_thread now;
    view_open_later(&view, of_the_stop);
    view.is_collecting = of_the_stop->is_collecting;
    if (java_thread_read(&view, java->address, &now) && now.os_id == java->os_id) {
        thread_object_read(&view, &now);
        mounted_thread_read(&view, &now);
        if (reads_waits)
            awaited_read(&view, &now);
        *java = now;
    } else {
        java->last_java_sp = 0;
    }
}

/* For a kernel that keeps no account of a thread's turns. */
static bool is_still_there(int process, const struct captured_thread *thread, struct view *view) {
    struct blocked_call call;
    return (!thread->java || !thread->java->last_java_sp ||
            java_frames_stood_still(view, thread)) &&
           procfs_blocked_call(process, thread->os.id, &call) &&
           is_at_blocked_call(view->arch, &thread->os.registers, &call);
}

/* A blocked thread gets its pc and sp. A running one gets none, and only its Java frames count. */
static bool capture_still(struct view *view, struct captured_thread *thread, bool reads_waits) {
    struct target *target = view->memory.target;
    int process = process_directory(target), id = thread->os.id;
    AUTO_CLOSE int schedule_file = procfs_open_schedule(process, id);
    for (unsigned tries = 0; tries < MAX_TRIES; tries++) {
        struct schedule before, after;
        struct blocked_call call;
        procfs_read_schedule(schedule_file, &before);
        bool is_blocked = procfs_blocked_call(process, id, &call);
        thread->os =
            (struct target_thread){.id = id, .asleep = is_blocked, .left_running = !is_blocked};
        if (is_blocked) {
            target_set_position(target, &thread->os, call.pc, call.sp);
            thread->os.blocked_in = summarize_call(&call);
        } else if (!thread->java) {
            break;
        }
        if (thread->java)
            read_again(view, thread->java, reads_waits);
        copy_used_stack(view, thread, view->arena);
        procfs_read_schedule(schedule_file, &after);
        bool has_stood = is_blocked && before.runs ? same_schedule(before, after)
                         : is_blocked              ? is_still_there(process, thread, view)
                                                   : java_frames_stood_still(view, thread);
        if (has_stood)
            return true;
    }
    *thread =
        (struct captured_thread){.os = {.id = id, .left_running = true}, .java = thread->java};
    if (thread->java)
        thread->java->last_java_sp = 0;
    return false;
}

static bool capture_one(struct view *view, struct captured_thread *thread, bool reads_waits,
                        const struct perf_record *sample) {
    struct java_thread before = thread->java ? *thread->java : (struct java_thread){0};
    bool stood_still = capture_still(view, thread, reads_waits);
    bool is_in_place = !thread->java ||
                       (thread->java->last_java_sp == before.last_java_sp &&
                        thread->java->vm_state == VM_IN_NATIVE && before.vm_state == VM_IN_NATIVE);
    if (!thread->os.left_running || !sample->stack.buffer)
        return is_in_place && (stood_still || !thread->java || !before.last_java_sp);
    /* All its Java frames are worth more than its native ones. */
    struct captured_thread anchored = *thread;
    struct java_thread as_anchored = thread->java ? *thread->java : before;
    if (!adopt_sample(view, thread, stood_still, sample, view->arena) && stood_still) {
        *thread = anchored;
        *thread->java = as_anchored;
    }
    return is_in_place;
}

static bool capture_batch(struct view *view, struct captured_thread **threads, size_t count,
                          bool reads_waits, uint64_t give_up_us) {
    struct target *target = view->memory.target;
    struct peek peeks[MAX_PEEKS];
    bool are_in_place = true;
    for (size_t i = 0; i < count; i++) {
        peeks[i] = (struct peek){.event = -1};
        if (threads[i]->os.left_running ||
            procfs_thread_place(process_directory(target), threads[i]->os.id).state == 'R')
            peek_begin(&peeks[i], target, threads[i]->os.id);
    }
    for (size_t i = 0; i < count; i++) {
        peek_await(&peeks[i], target, threads[i]->os.id, give_up_us);
        are_in_place &= capture_one(view, threads[i], reads_waits, &peeks[i].sample);
        peek_end(&peeks[i]);
        free(peeks[i].sample.stack.buffer);
    }
    return are_in_place;
}

bool capture_unstopped(struct capture *capture, struct view *view, unsigned timeout_ms) {
    const struct target *target = view->memory.target;
    uint64_t give_up_us = monotonic_us() + (uint64_t)MIN(timeout_ms, LONGEST_PEEK_MS) * 1000;
    struct captured_thread *batch[MAX_PEEKS];
    size_t count = 0;
    bool are_in_place = true;
    for (size_t i = 0; i < target->threads.count; i++) {
        if (target->threads.items[i].left_running || target->threads.items[i].has_woken)
            batch[count++] = &capture->threads.items[i];
        if (count == MAX_PEEKS || (count && i + 1 == target->threads.count)) {
            are_in_place &= capture_batch(view, batch, count, capture->reads_waits, give_up_us);
            count = 0;
        }
    }
    return are_in_place;
}
