/*
 * Between a virtual thread's frames on the stack and its carrier's: which of the frames in the heap
 * belong there, also while the VM freezes or thaws them (continuationFreezeThaw.cpp).
 */
#include "hotspot/code/stubs.h"
#include "hotspot/threads/virtual_threads.h"
#include "unwind/callers.h"
#include "unwind/values/frame_locks.h"

/* Stack arguments may lie between a continuation's oldest frame and its entry. */
#define MAX_ARGUMENT_WORDS 512
#define MAX_THAWED_WORDS 16384
#define ENTRY_PARENT_SLOT 1 /* _parent in continuationEntry.hpp */
#define BEING_MOVED                                                                                \
    "frames are missing here: the virtual thread's frames in the heap are being moved"

static bool is_named(const struct java_method *method, const char *name) {
    return method && strcmp(method->name, name) == 0;
}

static bool is_call_in(struct walk *walk, const struct registers *frame, const char *name) {
    int bci;
    if (!calls_java(walk, frame, NULL))
        return false;
    if (range_contains(walk->view->jvm->interpreter, frame->pc))
        return is_named(interpreted_frame_method(walk, register_get(frame, walk->arch->fp), &bci),
                        name);
    const struct place *place = sites_generated(walk->view, frame->pc, true);
    return place && is_named(place->sites->method, name);
}

/* Those of the stop itself. A sample's are read later, when they may have moved. */
static const struct frozen_stack *frozen_at_stop(const struct walk *walk) {
    return walk->thread->java && !walk->thread->is_sampled ? walk->thread->java->frozen : NULL;
}

static uint64_t entry_frame_bytes(const struct walk *walk) {
    return walk->view->layout->quirks.continuation_entry_bytes + 2 * WORD;
}

static bool is_entry(struct walk *walk, uint64_t entry, struct registers *carrier) {
    uint64_t sp = entry + entry_frame_bytes(walk);
    *carrier = caller_from_record(walk, sp - 2 * WORD, sp);
    return entry >= walk_sp(walk) && is_call_in(walk, carrier, NAME_CONTINUATION_RUN);
}

static bool search_carrier(struct walk *walk, uint64_t most_words, struct registers *carrier) {
    for (uint64_t words = 0; words < most_words; words++)
        if (is_entry(walk, walk_sp(walk) + words * WORD, carrier))
            return true;
    return walk_stop(walk, STOP_BAD_FRAME, "the carrier of this virtual thread cannot be found");
}

/* An inner continuation is not the virtual thread's, and its chunks have not been read. */
static bool is_outermost(const struct walk *walk, const struct registers *carrier) {
    uint64_t entry = register_get(carrier, walk->arch->sp) - entry_frame_bytes(walk);
    return !walk_slot(walk, entry, ENTRY_PARENT_SLOT);
}

bool is_freezing(struct walk *walk) {
    const struct frozen_stack *frozen = frozen_at_stop(walk);
    if (!frozen || !walk->anchor.sp || walk_sp(walk) > walk->anchor.sp)
        return false;
    if (frozen->entry)
        return walk->anchor.sp == frozen->entry;
    const struct place *place = sites_generated(walk->view, walk->anchor.pc, true);
    return place && is_named(place->sites->method, NAME_CONTINUATION_ENTER_SPECIAL);
}

static bool is_wholly_frozen(struct walk *walk) {
    const struct frozen_stack *frozen = frozen_at_stop(walk);
    return frozen && frozen_share(walk, frozen) == FROZEN_ALL;
}

static bool add_gap(struct walk *walk) {
    walk->worth_retrying = walk->lacks_frozen_frames = true;
    walk->moves_frames = walk->thread->java && walk->thread->java->frozen;
    return walk_add_gap(walk, BEING_MOVED);
}

/* `frozen` is NULL if it is not known which frames belong here. */
static bool move_to_carrier(struct walk *walk, const struct frozen_stack *frozen,
                            const struct registers *carrier, bool guessed) {
    if (!is_outermost(walk, carrier)) {
        if (!walk_add_gap(walk,
                          "frames may be missing here: a continuation keeps them in the heap"))
            return false;
    } else {
        walk->has_frozen_top |= frozen && frozen_share(walk, frozen) == FROZEN_ALL;
        if (frozen && !add_frozen_frames(walk, frozen))
            return false;
        const struct site *last = walk->walker->frames.count ? walk_last_frame(walk)->site : NULL;
        bool is_closed =
            frozen && last &&
            (last->kind == FRAME_UNKNOWN || is_named(last->method, NAME_CONTINUATION_ENTER));
        if (!is_closed && !add_gap(walk))
            return false;
    }
    /* The barrier has taken the place of the return address into the entry's frame. */
    uint64_t pc = continuation_return_pc(walk->view);
    const struct place *place = pc ? sites_generated(walk->view, pc, true) : NULL;
    return (!place || walk_add(walk, place, (struct frame){.pc = pc})) &&
           walk_move(walk, carrier, CALLEE_JAVA, guessed);
}

/* From a place where no frame on the stack counts any more, or yet. */
static bool leave_for_carrier(struct walk *walk, const struct frozen_stack *frozen) {
    const struct frozen_stack *at_stop = frozen_at_stop(walk);
    uint64_t entry = is_freezing(walk) ? walk->anchor.sp : at_stop ? at_stop->entry : 0;
    struct registers carrier;
    if (is_entry(walk, entry, &carrier) || is_entry(walk, walk_sp(walk), &carrier))
        return move_to_carrier(walk, frozen, &carrier, false);
    walk->worth_retrying = walk->moves_frames = true;
    return search_carrier(walk, MAX_THAWED_WORDS, &carrier) &&
           move_to_carrier(walk, NULL, &carrier, true);
}

/* By the time that a sample's chunks are read, they may hold its frames as well. */
static bool may_have_frozen_since(const struct walk *walk) {
    size_t first = walk_first_java(walk);
    const struct java_method *top =
        first < walk->walker->frames.count ? walk->walker->frames.items[first].site->method : NULL;
    return top && (is_yielding(top) || (walk->thread->java->vm_state == VM_IN_VM &&
                                        (strcmp(top->method_name, NAME_PREEMPTIBLE_WAIT) == 0 ||
                                         is_entering_monitor(walk, first))));
}

/* Frames thaw a few at a time, and the oldest returns to a barrier (ThawBase::patch_return). */
bool cross_return_barrier(struct walk *walk) {
    const struct frozen_stack *frozen = walk->thread->java ? walk->thread->java->frozen : NULL;
    bool has_callers = frozen && frozen_share(walk, frozen) == FROZEN_CALLERS &&
                       !(walk->thread->is_sampled && may_have_frozen_since(walk));
    struct registers carrier;
    return search_carrier(walk, MAX_ARGUMENT_WORDS, &carrier) &&
           move_to_carrier(walk, has_callers ? frozen : NULL, &carrier, false);
}

/* doYield, and a thawing stub that has called the VM, are frames that no chunk has. */
bool has_frozen_away(struct walk *walk) {
    if (walk_first_java(walk) < walk->walker->frames.count || !is_wholly_frozen(walk))
        return false;
    uint64_t pc = walk->registers.pc;
    const struct place *place = sites_generated(walk->view, pc, walk->callee != CALLEE_NONE);
    if (!place || place->blob->kind != BLOB_CONTINUATION)
        return !place || !is_yielding(place->sites->method);
    /* The VM has been made to return to the start of the stub that unmounts the thread. */
    return walk->callee == CALLEE_LEAF && stub_at(walk->view, place->blob, pc).range.begin == pc;
}

bool step_frozen_away(struct walk *walk) {
    return leave_for_carrier(walk, frozen_at_stop(walk));
}

/* Its frame is a bare record, which fp points to once it is whole. */
static bool find_caller_of_yield(struct walk *walk, const struct blob *blob, const char *name,
                                 struct registers *caller) {
    uint64_t sp = walk_sp(walk), fp = walk_fp(walk);
    if (walk->callee != CALLEE_NONE || walk->registers.pc != blob->info.code.begin) {
        uint64_t record = fp - sp <= walk->arch->port.leaf_call_words * WORD ? fp : sp;
        *caller = caller_from_record(walk, record, record + 2 * WORD);
        if (is_call_in(walk, caller, name))
            return true;
    }
    return walk->callee == CALLEE_NONE && caller_at_entry(walk, caller) &&
           is_call_in(walk, caller, name);
}

/* The lookahead would lead to the carrier, past frames that may not have been frozen yet. */
bool leave_yield(struct walk *walk, const struct blob *blob) {
    struct registers caller;
    if (is_wholly_frozen(walk))
        return find_caller_of_yield(walk, blob, NAME_CONTINUATION_RUN, &caller)
                   ? move_to_carrier(walk, frozen_at_stop(walk), &caller, false)
                   : step_frozen_away(walk);
    if (!find_caller_of_yield(walk, blob, NAME_CONTINUATION_YIELD_CALLER, &caller))
        return leave_for_carrier(walk, NULL);
    return walk_move(walk, &caller, CALLEE_JAVA, false);
}

/* The VM anchors the thawed frames before it runs anything on top of them. */
static bool leave_for_thawed_frames(struct walk *walk) {
    struct anchor anchor = walk->anchor;
    struct registers top = frame_registers(walk->arch, anchor.pc, anchor.sp, anchor.fp);
    if (anchor.sp <= walk_sp(walk) || is_freezing(walk) || !is_java_frame(walk, &top))
        return false;
    walk->anchor = (struct anchor){0};
    return walk_move(walk, &top, CALLEE_FRAMED_STUB, false);
}

struct stub_position {
    struct walk *walk;
    struct named_code stub;
    bool has_call_ahead;
};

static uint64_t note_call(void *context, uint64_t pc) {
    (void)pc;
    ((struct stub_position *)context)->has_call_ahead = true;
    return 0;
}

static bool accept_thawed_frame(void *context, enum lookahead_exit exit, struct registers *frame) {
    (void)exit;
    return is_java_frame(((struct stub_position *)context)->walk, frame);
}

/* Only the stub's last stretch counts: before it, stale words lie where a return address would. */
static bool leave_after_last_call(struct stub_position *at) {
    struct lookahead query = lookahead_in(at->walk, at->stub.range, at);
    query.accept = accept_thawed_frame;
    query.frame_bytes_at = note_call;
    query.stop_at_calls = true;
    struct registers frame;
    unsigned exits = is_unwinding_stub(at->stub.name) ? EXIT_THROW : EXITS_RETURNING;
    return find_caller(at->walk, query, exits, &frame) &&
           walk_move(at->walk, &frame, CALLEE_FRAMED_STUB, false);
}

/*
 * A thaw takes frames out of the chunk before it builds them on the stack, so they are read where
 * they were. The room that the stub has made for the whole chunk tells where that began.
 */
static bool find_frames_of_thaw(const struct stub_position *at, struct frozen_stack *frozen,
                                struct frozen_chunk *tail) {
    struct walk *walk = at->walk;
    const struct hotspot_port *port = &walk->arch->port;
    if (!is_thawing_stub(at->stub.name))
        return is_wholly_frozen(walk);
    bool is_barrier = is_return_barrier(at->stub.name);
    uint64_t depth = frozen->entry - walk_sp(walk);
    uint64_t pushed = (port->leaf_call_words + (is_barrier ? port->thaw_result_words : 0)) * WORD;
    /* The thaw is a stub's last call, unless it goes on to look for an exception's handler. */
    bool is_unwinding = is_unwinding_stub(at->stub.name);
    if (is_unwinding && !at->has_call_ahead)
        return false;
    bool is_before_thaw = depth <= pushed || walk->registers.pc == at->stub.range.begin ||
                          (at->has_call_ahead && !is_unwinding);
    if (!is_before_thaw) {
        if (!frozen->entry || walk->callee != CALLEE_LEAF ||
            !find_tail_before_thaw(walk, frozen, depth - pushed, tail))
            return false;
        frozen->newest = tail;
    }
    bool has_top = frozen_share(walk, frozen) != FROZEN_CALLERS;
    walk->has_frozen_top = has_top && !is_barrier;
    return has_top != is_barrier;
}

bool leave_continuation_stub(struct walk *walk, const struct place *place) {
    const struct frozen_stack *at_stop = frozen_at_stop(walk);
    struct stub_position at = {.walk = walk,
                               .stub = stub_at(walk->view, place->blob, walk->registers.pc)};
    if ((at_stop && leave_for_thawed_frames(walk)) || leave_after_last_call(&at))
        return true;
    if (!at_stop)
        return leave_for_carrier(walk, NULL);
    struct frozen_stack frozen = *at_stop;
    struct frozen_chunk tail;
    return leave_for_carrier(walk, find_frames_of_thaw(&at, &frozen, &tail) ? &frozen : NULL);
}

/* The VM's notes of a deoptimised frame name the entry as its caller, in place of the barrier. */
bool skips_return_barrier(struct walk *walk) {
    return is_call_in(walk, &walk->registers, NAME_CONTINUATION_ENTER_SPECIAL) &&
           !is_named(walk_last_frame(walk)->site->method, NAME_CONTINUATION_ENTER);
}
