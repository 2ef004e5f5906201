#include "stack/lone_walker.h"

#include "hotspot/methods.h"
#include "hotspot/virtual_threads.h"
#include "stack/unstopped.h"

/* Past this, all that was decoded is forgotten, so that memory does not grow with time. */
#define MAX_KEPT (16 * MIB)

void lone_walker_forget(struct lone_walker *walker) {
    sites_refresh(&walker->debuggee->walker.sites);
    memset(&walker->noted, 0, sizeof walker->noted);
    walker->generation++;
}

bool lone_walker_update_modules(struct lone_walker *walker, struct error *error) {
    struct debuggee *debuggee = walker->debuggee;
    unsigned modules_generation = debuggee->modules.generation;
    if (!update_modules(debuggee, error))
        return false;
    open_files_before_hold(debuggee);
    walker->generation += modules_generation != debuggee->modules.generation;
    return true;
}

void lone_walker_trim(struct lone_walker *walker) {
    struct walker *frames = &walker->debuggee->walker;
    if (frames->cfi.arena.size + frames->sites.native_arena.size > MAX_KEPT) {
        walker_reset(frames);
        walker->generation++;
    }
    if (walker->debuggee->jvm.arena.size > MAX_KEPT)
        lone_walker_forget(walker);
}

void lone_capture_begin(struct lone_walker *walker, struct lone_capture *capture,
                        const struct target_thread *thread, uint64_t java_thread, int own_id) {
    struct jvm *jvm = &walker->debuggee->jvm;
    jvm_advance(jvm);
    *capture = (struct lone_capture){.thread.os = *thread};
    if (!java_thread || !java_thread_read(jvm, java_thread, &capture->java) ||
        capture->java.os_id != own_id)
        return;
    capture->thread.java = &capture->java;
    capture->knows_heap = heap_activity_now(jvm, &capture->heap) && heap_counts_collections(jvm);
}

void lone_capture_take(struct lone_walker *walker, struct lone_capture *capture,
                       const struct target_thread *thread, uint64_t java_thread, int own_id) {
    struct jvm *jvm = &walker->debuggee->jvm;
    lone_capture_begin(walker, capture, thread, java_thread, own_id);
    copy_used_stack(jvm, &capture->thread, &capture->arena);
    if (capture->thread.java) {
        jvm->is_collecting = capture->heap.collecting;
        frozen_frames_read(jvm, &capture->java, &capture->arena);
    }
    if (thread->stopped)
        note_nmethods(jvm, &capture->thread, &walker->noted);
    capture->blobs_read = jvm->blobs_read;
}

void lone_rehearse(struct lone_walker *walker, const struct target_thread *last,
                   uint64_t java_thread) {
    struct jvm *jvm = &walker->debuggee->jvm;
    struct java_thread java;
    struct heap_activity heap;
    jvm_advance(jvm);
    if (java_thread && java_thread_read(jvm, java_thread, &java))
        heap_activity_now(jvm, &heap);
    memory_pointer(&jvm->memory, register_get(&last->registers, jvm->arch->sp));
    blob_at(jvm, last->registers.pc);
}

void lone_capture_clear(struct lone_capture *capture) {
    capture->thread.copy = (struct span){0};
    arena_clear(&capture->arena);
}

bool lone_capture_lasts(const struct lone_capture *capture) {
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

static bool interpreted_methods_unchanged(struct jvm *jvm, const struct thread_stack *stack) {
    AUTO_FREE const struct java_method **methods = calloc(stack->frame_count + 1, sizeof(void *));
    size_t count = 0;
    for (size_t i = 0; methods && i < stack->frame_count; i++) {
        const struct site *site = stack->frames[i].site;
        if (site->kind == FRAME_INTERPRETED && (!count || methods[count - 1] != site->method))
            methods[count++] = site->method;
    }
    return methods && methods_unchanged(jvm, methods, count);
}

/* Whether what was first read after the thread ran on is what its frames had referred to. */
static bool late_reads_hold(struct jvm *jvm, const struct lone_capture *capture,
                            const struct thread_stack *stack, bool has_read) {
    if (!capture->thread.java)
        return true;
    for (size_t i = 0; jvm_has_sweeper(jvm) && i < stack->frame_count; i++) {
        const struct nmethod_info *nmethod = stack->frames[i].site->nmethod;
        if (nmethod && blob_of(nmethod)->serial >= capture->blobs_read)
            return false;
    }
    return !has_read || no_collection_since(jvm, capture->heap.collections);
}

/* A method that is on a stack outlives any collection that has begun, but not the next. */
static void forget_unloadable_methods(struct lone_walker *walker,
                                      const struct lone_capture *capture) {
    if (!capture->thread.java ||
        (capture->knows_heap && capture->heap.collections == walker->collections))
        return;
    sites_forget_methods(&walker->debuggee->walker.sites);
    walker->collections = capture->heap.collections;
}

enum lone_verdict lone_walk(struct lone_walker *walker, const struct lone_capture *capture,
                            bool stands_still, struct thread_stack *stack) {
    struct debuggee *debuggee = walker->debuggee;
    struct jvm *jvm = &debuggee->jvm;
    lone_walker_trim(walker);
    forget_unloadable_methods(walker, capture);
    jvm_advance(jvm);
    jvm->is_collecting = capture->heap.collecting;
    debuggee->walker.target_is_still = stands_still;
    walker_want_frames_only(&debuggee->walker);
    uint64_t reads = jvm->blobs_read + jvm->methods_read;
    *stack = (struct thread_stack){0};
    bool is_puzzling = walker_walk(&debuggee->walker, &capture->thread, stack);

    if (!libraries_unchanged(debuggee, stack))
        return LONE_LIBRARY_REPLACED;
    if (!code_cache_unchanged(jvm) || !interpreted_methods_unchanged(jvm, stack)) {
        lone_walker_forget(walker);
        return LONE_DOUBTFUL;
    }
    if (!stands_still && capture->thread.os.stopped &&
        !late_reads_hold(jvm, capture, stack, reads != jvm->blobs_read + jvm->methods_read)) {
        sites_forget_methods(&debuggee->walker.sites);
        return LONE_DOUBTFUL;
    }
    return is_puzzling ? LONE_PUZZLING : LONE_SOUND;
}

enum lone_verdict lone_walk_twice(struct lone_walker *walker, const struct lone_capture *capture,
                                  bool stands_still, struct thread_stack *stack) {
    enum lone_verdict verdict = lone_walk(walker, capture, stands_still, stack);
    return verdict == LONE_DOUBTFUL ? lone_walk(walker, capture, stands_still, stack) : verdict;
}
