#include "profile/sample_walker.h"

#include "base/log.h"
#include "hotspot/classes/methods.h"
#include "hotspot/threads/virtual_threads.h"
#include "session/unstopped.h"

/* Past this, all that was decoded is forgotten, so that memory does not grow with time. */
#define MAX_KEPT (16 * MIB)

void sample_walker_init(struct sample_walker *walker, struct debuggee *debuggee) {
    *walker = (struct sample_walker){.debuggee = debuggee};
    view_open(&walker->kept, &debuggee->jvm, NULL);
}

void sample_walker_deinit(struct sample_walker *walker) {
    walker_deinit(&walker->frames);
    view_close(&walker->kept);
}

void sample_walker_forget(struct sample_walker *walker) {
    struct decoded before = *walker->kept.decoded;
    view_close(&walker->kept);
    view_open(&walker->kept, &walker->debuggee->jvm, NULL);
    /* Captures that wait for their walk are dated by these. */
    walker->kept.decoded->blobs_read = before.blobs_read;
    walker->kept.decoded->methods_read = before.methods_read;
    memset(&walker->noted, 0, sizeof walker->noted);
    walker->generation++;
}

bool sample_walker_update_modules(struct sample_walker *walker, struct error *error) {
    struct debuggee *debuggee = walker->debuggee;
    unsigned modules_generation = debuggee->modules.generation;
    if (!update_modules(debuggee, error))
        return false;
    open_files_before_hold(&debuggee->modules);
    walker->generation += modules_generation != debuggee->modules.generation;
    return true;
}

void sample_walker_trim(struct sample_walker *walker) {
    if (walker->debuggee->modules.cache.arena.size > MAX_KEPT) {
        modules_drop_cache(&walker->debuggee->modules);
        walker->generation++;
    }
    if (walker->kept.arena->size > MAX_KEPT)
        sample_walker_forget(walker);
}

static void read_record(struct view *view, struct thread_sample *capture,
                        const struct target_thread *thread, uint64_t java_thread, int own_id) {
    *capture = (struct thread_sample){.thread.os = *thread};
    if (!java_thread || !java_thread_read(view, java_thread, &capture->java) ||
        capture->java.os_id != own_id)
        return;
    capture->thread.java = &capture->java;
    capture->knows_heap = heap_activity_now(view, &capture->heap) && heap_counts_collections(view);
}

void thread_sample_begin(struct sample_walker *walker, struct thread_sample *capture,
                         const struct target_thread *thread, uint64_t java_thread, int own_id) {
    AUTO_VIEW struct view view;
    view_open_later(&view, &walker->kept);
    read_record(&view, capture, thread, java_thread, own_id);
}

void thread_sample_take(struct sample_walker *walker, struct thread_sample *capture,
                        const struct target_thread *thread, uint64_t java_thread, int own_id) {
    AUTO_VIEW struct view view;
    view_open_later(&view, &walker->kept);
    read_record(&view, capture, thread, java_thread, own_id);
    copy_used_stack(&view, &capture->thread, &capture->arena);
    if (capture->thread.java) {
        view.is_collecting = capture->heap.collecting;
        frozen_frames_read(&view, &capture->java, &capture->arena);
    }
    if (thread->stopped)
        note_nmethods(&view, &capture->thread, &walker->noted);
    capture->blobs_read = view.decoded->blobs_read;
}

void thread_sample_warm_up(struct sample_walker *walker, const struct target_thread *last,
                           uint64_t java_thread) {
    AUTO_VIEW struct view view;
    struct java_thread java;
    struct heap_activity heap;
    view_open_later(&view, &walker->kept);
    if (java_thread && java_thread_read(&view, java_thread, &java))
        heap_activity_now(&view, &heap);
    memory_pointer(&view.memory, register_get(&last->registers, view.arch->sp));
    blob_at(&view, last->registers.pc);
}

void thread_sample_clear(struct thread_sample *capture) {
    capture->thread.copy = (struct span){0};
    arena_clear(&capture->arena);
}

bool thread_sample_lasts(const struct thread_sample *capture) {
    return capture->thread.copy.buffer && (capture->knows_heap || !capture->thread.java);
}

static bool library_unchanged(struct target *target, const struct module *module) {
    struct elf_head now = module->head;
    return target_read(target, module->range.begin, now.bytes, sizeof now.bytes) &&
           (memcmp(now.bytes, module->head.bytes, sizeof now.bytes) == 0 ||
            (elf_head_valid(&now) && elf_head_same_build(&module->head, &now)));
}

static bool libraries_unchanged(struct debuggee *debuggee, const struct thread_stack *stack) {
    const struct module *checked[8] = {debuggee->jvm.libjvm};
    size_t count = 1;
    for (const struct frame *frame = stack->frames; frame < stack->frames + stack->frame_count;
         frame++) {
        const struct module *module =
            frame->site->module ? modules_at(&debuggee->modules, frame->pc) : NULL;
        for (size_t i = 0; module && i < MIN(count, COUNT_OF(checked)); i++)
            if (checked[i] == module)
                module = NULL;
        if (!module)
            continue;
        if (!library_unchanged(debuggee->target, module))
            return false;
        checked[count++ % COUNT_OF(checked)] = module;
    }
    return true;
}

static bool interpreted_methods_unchanged(struct view *view, const struct thread_stack *stack) {
    AUTO_FREE const struct java_method **methods = calloc(stack->frame_count + 1, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; methods && i < stack->frame_count; i++) {
        const struct site *site = stack->frames[i].site;
        if (site->kind == FRAME_INTERPRETED && (!count || methods[count - 1] != site->method))
            methods[count++] = site->method;
    }
    return methods && methods_unchanged(view, methods, count);
}

/* Whether what was first read after the thread ran on is what its frames had referred to. */
static bool late_reads_hold(struct view *view, const struct thread_sample *capture,
                            const struct thread_stack *stack, bool has_read) {
    if (!capture->thread.java)
        return true;
    for (size_t i = 0; jvm_has_sweeper(view) && i < stack->frame_count; i++) {
        const struct nmethod_info *nmethod = stack->frames[i].site->nmethod;
        if (nmethod && blob_of(nmethod)->serial >= capture->blobs_read)
            return false;
    }
    return !has_read || no_collection_since(view, capture->heap.collections);
}

/* A method that is on a stack outlives any collection that has begun, but not the next. */
static void forget_unloadable_methods(struct sample_walker *walker,
                                      const struct thread_sample *capture) {
    if (!capture->thread.java ||
        (capture->knows_heap && capture->heap.collections == walker->collections))
        return;
    decoded_drop_methods(walker->kept.decoded);
    walker->collections = capture->heap.collections;
}

enum walk_verdict sample_walk(struct sample_walker *walker, const struct thread_sample *capture,
                              bool stands_still, struct thread_stack *stack) {
    struct debuggee *debuggee = walker->debuggee;
    AUTO_VIEW struct view now;
    struct view *view = walker->frames.view = &now;
    sample_walker_trim(walker);
    forget_unloadable_methods(walker, capture);
    view_open_later(view, &walker->kept);
    view->is_collecting = capture->heap.collecting;
    view->is_still = stands_still;
    walker->frames.frames_walked = 0;
    uint64_t reads = view->decoded->blobs_read + view->decoded->methods_read;
    *stack = (struct thread_stack){0};
    bool is_puzzling = walker_walk(&walker->frames, &capture->thread, stack);
    walker->frames.view = NULL;

    if (!libraries_unchanged(debuggee, stack))
        return WALK_LIBRARY_REPLACED;
    if (!code_cache_unchanged(view) || !interpreted_methods_unchanged(view, stack)) {
        log_debug("sampler: code has been replaced, and is decoded again");
        sample_walker_forget(walker);
        return WALK_STALE;
    }
    if (!stands_still && capture->thread.os.stopped &&
        !late_reads_hold(view, capture, stack,
                         reads != view->decoded->blobs_read + view->decoded->methods_read)) {
        decoded_drop_methods(view->decoded);
        return WALK_STALE;
    }
    return is_puzzling ? WALK_INCOMPLETE : WALK_VALID;
}

enum walk_verdict sample_walk_twice(struct sample_walker *walker,
                                    const struct thread_sample *capture, bool stands_still,
                                    struct thread_stack *stack) {
    enum walk_verdict verdict = sample_walk(walker, capture, stands_still, stack);
    return verdict == WALK_STALE ? sample_walk(walker, capture, stands_still, stack) : verdict;
}
