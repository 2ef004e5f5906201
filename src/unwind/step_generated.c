/* Frames in the code cache: picks the step, and crosses the borders of Java code. */
#include <inttypes.h>

#include "hotspot/layout/known_names.h"
#include "hotspot/threads/virtual_threads.h"
#include "unwind/callers.h"
#include "unwind/values/frame_locks.h"
#include "unwind/values/frame_references.h"

/* Stack arguments may lie between a continuation's oldest frame and its entry. */
#define MAX_ARGUMENT_WORDS 512
#define MAX_THAWED_WORDS 16384
#define BEING_MOVED                                                                                \
    "frames are missing here: the virtual thread's frames in the heap are being moved"

/* Native code called Java here, and saved the outer anchor (frame::sender_for_entry_frame). */
static bool leave_entry_frame(struct walk *walk) {
    uint64_t fp = walk_fp(walk);
    uint64_t wrapper = walk_slot(walk, fp, walk->view->layout->quirks.call_wrapper_slot);
    if (wrapper <= fp || !anchor_read(walk->view, walk->stack,
                                      wrapper + walk->view->layout->field.call_wrapper_anchor.place,
                                      &walk->anchor)) {
        walk->anchor = (struct anchor){0};
        return walk_stop(walk, STOP_BAD_FRAME, "the entry frame at 0x%" PRIx64 " cannot be read",
                         fp);
    }
    if (walk->walker->reads_references && !add_outer_handles(walk, wrapper))
        return false;
    if (walk->anchor.sp <= fp)
        walk->anchor = (struct anchor){0};
    struct registers caller = caller_from_record(walk, fp, fp + 2 * WORD);
    return walk_move(walk, &caller, CALLEE_LEAF, false);
}

static const struct java_method *calling_method(struct walk *walk, const struct registers *frame) {
    int bci;
    if (range_contains(walk->view->jvm->interpreter, frame->pc))
        return interpreted_frame_method(walk, register_get(frame, walk->arch->fp), &bci);
    const struct place *place = sites_generated(walk->view, frame->pc, true);
    return place ? place->sites->method : NULL;
}

static bool is_in_continuation_run(struct walk *walk, const struct registers *frame) {
    const struct java_method *method =
        calls_java(walk, frame, NULL) ? calling_method(walk, frame) : NULL;
    return method && strcmp(method->name, NAME_CONTINUATION_RUN) == 0;
}

/* While the VM freezes a thread, the same frames may be both on the stack and in the heap. */
static bool may_be_freezing(const struct walk *walk) {
    size_t first = walk_first_java(walk);
    const struct java_method *top =
        first < walk->walker->frames.count ? walk->walker->frames.items[first].site->method : NULL;
    return top && (is_yielding(top) || (walk->thread->java->vm_state == VM_IN_VM &&
                                        (strcmp(top->method_name, NAME_PREEMPTIBLE_WAIT) == 0 ||
                                         is_entering_monitor(walk, first))));
}

static bool add_older_frames(struct walk *walk) {
    const struct java_thread *java = walk->thread->java;
    bool is_first = !walk->has_crossed_barrier; /* a later one is not the virtual thread's */
    walk->has_crossed_barrier = true;
    if (is_first && java && java->frozen && !may_be_freezing(walk))
        return add_frozen_frames(walk, java->frozen);
    walk->worth_retrying |= is_first;
    walk->lacks_frozen_frames |= is_first;
    walk->moves_frames = is_first && java && java->frozen;
    return walk_add_gap(walk, BEING_MOVED);
}

/* The barrier has taken the place of the return address into this frame. */
static bool add_entry_frame(struct walk *walk) {
    uint64_t pc = continuation_return_pc(walk->view);
    const struct place *place = pc ? sites_generated(walk->view, pc, true) : NULL;
    return !place || walk_add(walk, place, (struct frame){.pc = pc});
}

static bool find_carrier(struct walk *walk, uint64_t most_words, struct registers *carrier) {
    uint64_t entry_frame = walk->view->layout->quirks.continuation_entry_bytes + 2 * WORD;
    for (uint64_t words = 0; words < most_words; words++) {
        *carrier = caller_above(walk, words * WORD + entry_frame);
        if (is_in_continuation_run(walk, carrier))
            return true;
    }
    return walk_stop(walk, STOP_BAD_FRAME, "the carrier of this virtual thread cannot be found");
}

/* Frames thaw a few at a time, and the oldest returns to a barrier (ThawBase::patch_return). */
static bool cross_return_barrier(struct walk *walk) {
    struct registers carrier;
    return find_carrier(walk, MAX_ARGUMENT_WORDS, &carrier) && add_older_frames(walk) &&
           add_entry_frame(walk) && walk_move(walk, &carrier, CALLEE_JAVA, false);
}

bool leave_moving_frames(struct walk *walk) {
    struct registers carrier;
    walk->worth_retrying = walk->moves_frames = true;
    return find_carrier(walk, MAX_THAWED_WORDS, &carrier) && walk_add_gap(walk, BEING_MOVED) &&
           add_entry_frame(walk) && walk_move(walk, &carrier, CALLEE_JAVA, true);
}

/* A crash can leave the pc in free space or in a blob's data, just after a call to there. */
static bool step_outside_code(struct walk *walk, const struct blob *blob) {
    uint64_t pc = walk->registers.pc;
    if (walk->callee != CALLEE_NONE)
        return walk_stop(
            walk, STOP_BAD_FRAME,
            "the return address 0x%" PRIx64 " is in no readable code of the code cache", pc);
    const char *note = blob ? "in the code cache, but in a header or data and not in code"
                            : "in the code cache, but in no readable blob";
    struct registers caller;
    if (!walk_add(walk, sites_unknown(walk->view, note), (struct frame){.pc = pc}))
        return false;
    if (caller_at_entry(walk, &caller) &&
        (calls_java(walk, &caller, NULL) || is_return_address(walk, caller.pc)))
        return walk_move(walk, &caller, CALLEE_LEAF, true);
    return walk_stop(walk, STOP_BAD_FRAME, "the pc 0x%" PRIx64 " is not in code", pc);
}

bool step_generated(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    const struct place *place = sites_generated(walk->view, pc, walk->callee != CALLEE_NONE);
    struct blob *blob = place ? place->blob : NULL;
    if (!blob || !range_contains(blob->info.code, pc))
        return step_outside_code(walk, blob);
    if (blob->kind == BLOB_NMETHOD)
        return step_compiled(walk, place);
    bool is_entry = pc == walk->view->jvm->call_stub_return;
    if (!is_entry && !is_running(walk) && blob->kind == BLOB_CONTINUATION)
        return cross_return_barrier(walk);
    if (walk->callee == CALLEE_JAVA && !is_entry && blob->kind != BLOB_UPCALL)
        return walk_stop(walk, STOP_BAD_FRAME, "a Java frame returns into %s", blob->info.name);
    if (!walk_add(walk, place, (struct frame){.pc = pc}))
        return false;
    if (is_entry)
        return leave_entry_frame(walk);
    return leave_stub(walk, place) ||
           (blob->kind == BLOB_CONTINUATION && leave_moving_frames(walk));
}
