#include "unwind/walker.h"

#include "hotspot/threads/virtual_threads.h"
#include "unwind/pinning.h"
#include "unwind/values/frame_locals.h"
#include "unwind/values/frame_references.h"
#include "unwind/values/waits.h"

#define WINDOW_SIZE (256 * KIB)
/* A signal frame or an anchor may lead to another stack; without a limit that could loop. */
#define MAX_STACK_SWITCHES 64

void walker_deinit(struct walker *walker) {
    free(walker->frames.items);
    free(walker->locks.items);
    free(walker->locals.items);
    free(walker->references.items);
    free(walker->window);
}

/* C2's stub reloads this word from the JavaThread (OptoRuntime::generate_exception_blob). */
static bool read_exception_pc(const struct walk *walk, uint64_t address, void *buffer,
                              size_t size) {
    if (!address || address != walk_exception_pc_slot(walk) || size != WORD)
        return false;
    memcpy(buffer, &walk->thread->java->exception_pc, WORD);
    return true;
}

/* Once the target runs again, only its libraries still hold what they held at the stop. */
static bool read_stack(void *context, uint64_t address, void *buffer, size_t size) {
    struct walk *walk = context;
    if (span_read(&walk->window, address, buffer, size) ||
        read_exception_pc(walk, address, buffer, size))
        return true;
    bool is_still = walk->view->is_still && !walk->thread->is_sampled;
    return (is_still || modules_at(walk->view->jvm->modules, address)) &&
           memory_read(&walk->view->memory, address, buffer, size);
}

/* A null pc means that the call out of Java code pushed it (JavaFrameAnchor::make_walkable). */
static uint64_t anchor_pc(const struct walk *walk) {
    return walk->anchor.pc ?: walk_return_slot(walk, walk->anchor.sp, -1);
}

static void enter_anchor(struct walk *walk, uint64_t pc) {
    walk->registers =
        frame_registers(walk->arch, pc, walk->anchor.sp, walk->anchor.fp ?: walk_fp(walk));
    walk->callee = CALLEE_FRAMED_STUB;
    walk->called_stub.blob = NULL;
    walk->guessed = false;
    walk->anchor = (struct anchor){0};
}

/* A sample is not of the anchor's instant, and may have Java frames below it. */
static bool is_sampled_elsewhere(const struct walk *walk) {
    return walk->thread->is_sampled && walk->thread->java &&
           walk->anchor.sp == walk->thread->java->last_java_sp &&
           (walk->callee != CALLEE_LEAF || (walk->anchor.fp ? walk->anchor.fp != walk_fp(walk)
                                                            : walk->anchor.sp != walk_sp(walk)));
}

/* On reaching the frame that an anchor describes, prefer the anchor: sp may have moved since. */
static void meet_anchor(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    if (!walk->anchor.sp)
        return;
    bool has_pc = walk->anchor.pc || walk->callee != CALLEE_NONE;
    const struct place *place = has_pc ? sites_generated(walk->view, anchor_pc(walk), true) : NULL;
    if (walk_sp(walk) > walk->anchor.sp)
        walk->anchor = (struct anchor){0};
    else if (place && range_contains(place->blob->info.code, pc) &&
             pc != walk->view->jvm->call_stub_return && !is_sampled_elsewhere(walk))
        enter_anchor(walk, walk->callee == CALLEE_NONE ? anchor_pc(walk) : pc);
}

/* When the way up is lost below a known Java frame, go on from that one. */
static bool recover_at_anchor(struct walk *walk) {
    uint64_t pc = walk->anchor.sp ? anchor_pc(walk) : 0;
    if (walk->stop_reason == STOP_LIMIT || !code_cache_contains(walk->view, pc))
        return false;
    const char *why =
        walk->stop_reason == STOP_ROOT ? "the native frames end early" : walk->stop_detail;
    if (!walk_add_gap(walk, arena_printf(walk->view->arena, "frames are missing here: %s", why)))
        return false;
    enter_anchor(walk, pc);
    return true;
}

static const char *why_no_registers(const struct walk *walk) {
    if (walk->thread->has_ended)
        return "the thread has ended without DetachCurrentThread, so it has no frames";
    if (walk->thread->os.left_running)
        return "the thread was running native code, where a stop could cut a system call short";
    return walk->view->memory.target->can.run
               ? "the thread did not stop, so its registers are unknown"
               : "the core does not hold this thread's registers";
}

static bool step(struct walk *walk) {
    if (!register_known(&walk->registers, walk->arch->sp))
        return walk_stop(walk, STOP_NO_REGISTERS, "%s", why_no_registers(walk));
    if (!code_cache_contains(walk->view, walk->registers.pc))
        return step_native(walk);
    bool is_interpreted = range_contains(walk->view->jvm->interpreter, walk->registers.pc);
    if (!is_freezing(walk) || walk_sp(walk) == walk->anchor.sp)
        meet_anchor(walk);
    else if (has_frozen_away(walk))
        return step_frozen_away(walk);
    else if (is_interpreted && walk->callee == CALLEE_LEAF)
        walk->callee = CALLEE_FRAMED_STUB; /* the anchor was here a moment ago */
    return is_interpreted ? step_interpreted(walk) : step_generated(walk);
}

static void run(struct walk *walk) {
    for (unsigned switches = 0; switches < MAX_STACK_SWITCHES;) {
        uint64_t sp = walk_sp(walk);
        if (!step(walk)) {
            enum stop_reason reason = walk->stop_reason;
            walk->worth_retrying |= reason == STOP_UNREADABLE || reason == STOP_BAD_FRAME ||
                                    reason == STOP_IN_TRANSITION;
            if (!recover_at_anchor(walk))
                return;
        }
        switches += walk_sp(walk) <= sp;
    }
    walk_stop(walk, STOP_BAD_FRAME, "the frames form a loop");
}

/* Without a copy, one read of the busiest part keeps the stack's pages out of the cache. */
static struct span load_window(struct walker *walker, const struct captured_thread *thread) {
    if (thread->copy.buffer || !walker->view->is_still)
        return thread->copy;
    if (!walker->window)
        walker->window = malloc(WINDOW_SIZE);
    size_t size = walker->window ? MIN(range_size(thread->used_stack), WINDOW_SIZE) : 0;
    return target_read_span(walker->view->memory.target, thread->used_stack.begin, walker->window,
                            size);
}

const char *stop_reason_name(enum stop_reason reason) {
    static const char *const WORDS[] = {
        [STOP_ROOT] = "root",
        [STOP_GAP] = "gap",
        [STOP_NO_UNWIND_INFO] = "no_unwind_info",
        [STOP_UNREADABLE] = "unreadable",
        [STOP_BAD_FRAME] = "bad_frame",
        [STOP_IN_TRANSITION] = "in_transition",
        [STOP_NO_REGISTERS] = "no_registers",
        [STOP_LIMIT] = "limit",
    };
    return WORDS[reason];
}

static void report(struct walk *walk, struct thread_stack *stack) {
    struct walker *walker = walk->walker;
    stack->frame_count = walker->frames.count;
    stack->frames = arena_copy(walk->view->arena, walker->frames.items,
                               stack->frame_count * sizeof *stack->frames);
    if (!stack->frames) {
        stack->frame_count = 0;
        walk_no_memory(walk);
    }
    walker->frames_walked += stack->frame_count;
    if (stack->frames && stack->java)
        finish_locks(walk, stack);
    if (walker->reads_locals)
        finish_locals(walk, stack);
    if (stack->frames && stack->java && stack->java->mounted)
        describe_mounting(walk->view, stack);
    stack->lacks_frozen_frames = walk->lacks_frozen_frames;
    bool reached_root = walk->stop_reason == STOP_ROOT;
    stack->complete = reached_root && !walk->gap_detail;
    stack->stop_reason = reached_root && walk->gap_detail ? STOP_GAP : walk->stop_reason;
    stack->stop_detail = reached_root ? walk->gap_detail : walk->stop_detail;
}

static void empty_scratch(struct walker *walker) {
    walker->frames.count = walker->locks.count = walker->locals.count = 0;
    walker->references.count = 0;
}

bool walker_walk(struct walker *walker, const struct captured_thread *thread,
                 struct thread_stack *stack) {
    struct walk walk = {
        .walker = walker,
        .view = walker->view,
        .arch = walker->view->arch,
        .thread = thread,
        .window = load_window(walker, thread),
        .stack = {read_stack, &walk},
        .registers = thread->os.registers,
        .callee = CALLEE_NONE,
        .stop_reason = STOP_ROOT,
    };
    const struct java_thread *java = thread->java;
    if (java && !thread->has_ended && range_contains(java->stack, java->last_java_sp))
        walk.anchor = (struct anchor){java->last_java_sp, java->last_java_fp, java->last_java_pc};
    empty_scratch(walker);
    if (thread->kernel)
        walk_add(&walk, thread->kernel, (struct frame){0});
    run(&walk);
    if (walker->reads_references)
        add_loose_references(&walk);
    report(&walk, stack);
    /* A thread that stands outside Java code would be found in the same state again. */
    bool stands_still = java && java->last_java_sp && !java->is_deoptimizing && !walk.moves_frames;
    return walk.worth_retrying && !(walker->view->is_still && stands_still);
}

bool walker_walk_frozen(struct walker *walker, const struct frozen_stack *frozen) {
    struct view *view = walker->view;
    struct captured_thread thread = {0};
    struct walk walk = {.walker = walker,
                        .view = view,
                        .arch = view->arch,
                        .thread = &thread,
                        .stop_reason = STOP_ROOT};
    empty_scratch(walker);
    return add_frozen_frames(&walk, frozen) && !walk.gap_detail;
}

void walker_walk_unmounted(struct walker *walker, struct thread_stack *stack) {
    struct view *view = walker->view;
    struct arena arena = {0};
    struct frozen_stack frozen = frozen_stack_read(view, stack->java->object, &arena);
    struct captured_thread thread = {0};
    struct walk walk = {.walker = walker,
                        .view = view,
                        .arch = view->arch,
                        .thread = &thread,
                        .stop_reason = STOP_ROOT};
    empty_scratch(walker);
    if (stack->java->is_in_transit)
        walk_add_gap(&walk, "frames may be missing here: the thread is being mounted or unmounted");
    if (add_frozen_frames(&walk, &frozen))
        walk.stop_reason = STOP_ROOT;
    report(&walk, stack);
    arena_clear(&arena);
}
