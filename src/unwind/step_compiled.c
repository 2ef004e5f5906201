/* Frames of compiled methods, including those that are half built or being deoptimised. */
#include <inttypes.h>

#include "hotspot/code/nmethods.h"
#include "unwind/callers.h"
#include "unwind/values/frame_locals.h"
#include "unwind/values/frame_locks.h"
#include "unwind/values/frame_references.h"

struct method_search {
    struct walk *walk;
    struct blob *blob;
};

static uint64_t frame_bytes_at(void *context, uint64_t pc) {
    const struct method_search *search = context;
    return nmethod_scope_at(search->walk->view, search->blob, pc) ? search->blob->info.frame_bytes
                                                                  : 0;
}

static bool accept_method_caller(void *context, enum lookahead_exit exit,
                                 struct registers *caller) {
    (void)exit;
    const struct method_search *search = context;
    const struct blob *blob = search->blob;
    if (!blob->nmethod.is_native_wrapper)
        return calls_java(search->walk, caller, blob->nmethod.method);
    /* Every pc of a wrapper is on record, and a link register may still hold one. */
    return !range_contains(blob->info.code, caller->pc) && calls_java(search->walk, caller, NULL);
}

/* For a pc at which the frame may be half built, or have extra words pushed. */
static bool leave_partial_frame(struct walk *walk, struct blob *blob) {
    struct method_search search = {walk, blob};
    struct lookahead query = lookahead_in(walk, blob->info.code, &search);
    query.accept = accept_method_caller;
    query.frame_bytes_at = frame_bytes_at;
    struct registers caller;
    /* The handlers among its stubs jump out with the frame in place. */
    bool in_handler = walk->registers.pc >= blob->stubs_begin;
    if (!in_handler && find_caller(walk, query, EXITS_CERTAIN, &caller))
        return walk_move(walk, &caller, CALLEE_JAVA, false);

    /* An endless loop reaches neither a call nor a return, and a slow path may only jump out. */
    struct registers by_size = caller_above(walk, blob->info.frame_bytes);
    bool has_frame = walk->registers.pc >= blob->frame_complete &&
                     accept_method_caller(&search, EXIT_KNOWN_PLACE, &by_size);
    if (!in_handler && find_caller(walk, query, EXITS_TAIL_CALLING, &caller)) {
        /* A link register keeps the address that the frame has saved, or that of its last call. */
        bool is_leftover = register_get(&caller, walk->arch->sp) == walk_sp(walk) &&
                           (caller.pc == by_size.pc || range_contains(blob->info.code, caller.pc));
        if (!has_frame || !is_leftover)
            return walk_move(walk, &caller, CALLEE_JAVA, true);
    }
    if (has_frame)
        return walk_move(walk, &by_size, CALLEE_JAVA, true);
    return stop_in_blob(walk, blob);
}

static bool accept_own_frame(void *context, enum lookahead_exit exit, struct registers *caller) {
    (void)exit;
    const uint64_t longest_stub = 32;
    const struct method_search *search = context;
    struct walk *walk = search->walk;
    uint64_t called;
    if (nmethod_is_deopt_handler(search->blob, caller->pc))
        return true;
    /* Where a call pushes nothing, an older return address gives the same frame. */
    return nmethod_scope_at(walk->view, search->blob, caller->pc) &&
           walk->arch->follows_call(memory_reader(&walk->view->memory), caller->pc, &called) &&
           (walk->registers.pc - called < longest_stub ||
            register_get(caller, walk->arch->sp) == walk_sp(walk));
}

/*
 * A method calls its own stubs to reach the interpreter or a far address (emit_static_call_stub and
 * emit_trampoline_stub in macroAssembler_aarch64.cpp).
 */
static bool leave_own_stub(struct walk *walk, struct blob *blob) {
    struct method_search search = {walk, blob};
    struct lookahead query = lookahead_in(walk, blob->info.code, &search);
    query.accept = accept_own_frame;
    query.stop_at_calls = true;
    struct registers frame;
    return find_caller(walk, query, EXITS_TAIL_CALLING, &frame) &&
           walk_move(walk, &frame, CALLEE_FRAMED_STUB, false);
}

static bool add_compiled(struct walk *walk, const struct place *place, struct frame frame) {
    bool is_named = place && place->sites->kind != FRAME_UNKNOWN;
    if (!place || (walk->callee == CALLEE_JAVA && is_named && !place->on_record))
        return walk_stop(walk, STOP_BAD_FRAME,
                         "the return address 0x%" PRIx64 " is not at a call in its compiled method",
                         frame.pc);
    frame.approximate = is_named && !place->on_record;
    if ((place->lost_scopes &&
         !walk_add_gap(walk, "inlined frames may be missing here: their records cannot be read")) ||
        !(is_named ? walk_add : walk_add_unnamed)(walk, place, frame))
        return false;
    walk->worth_retrying |= place->lost_scopes;
    return true;
}

bool add_compiled_frames(struct walk *walk, const struct place *place) {
    const struct blob *blob = place->blob;
    struct frame frame = {.pc = walk->registers.pc};
    frame.deoptimized = nmethod_is_deopt_handler(blob, frame.pc);
    if (frame.deoptimized) {
        /* Deoptimisation has saved the real pc in the frame (nmethod::orig_pc_addr). */
        frame.pc = walk_return_slot(walk, walk_sp(walk) + (uint64_t)blob->original_pc_offset, 0);
        place = range_contains(blob->info.code, frame.pc)
                    ? sites_generated(walk->view, frame.pc, true)
                    : NULL;
    }
    return add_compiled(walk, place, frame) && add_compiled_locks(walk, place, frame.pc) &&
           (!walk->walker->reads_locals || add_compiled_locals(walk, place)) &&
           (!walk->walker->reads_references || add_compiled_references(walk, place));
}

bool step_compiled(struct walk *walk, const struct place *place) {
    struct blob *blob = place->blob;
    bool is_deoptimized = nmethod_is_deopt_handler(blob, walk->registers.pc);
    if (walk->callee == CALLEE_NONE && !is_deoptimized && walk->registers.pc >= blob->stubs_begin &&
        leave_own_stub(walk, blob))
        return true;
    if (!add_compiled_frames(walk, place))
        return false;
    if (blob->nmethod.is_native_wrapper && is_yielding(place->sites->method))
        return leave_yield(walk, blob);
    if (!is_deoptimized && is_running(walk))
        return leave_partial_frame(walk, blob);
    struct registers caller = caller_above(walk, blob->info.frame_bytes);
    return walk_note_return_slot(walk, register_get(&caller, walk->arch->sp) - WORD) &&
           walk_move(walk, &caller, CALLEE_JAVA, false);
}

/* The frame is gone and its successors are unfilled, but a vframeArray has it (vframeArray.hpp). */
bool step_deoptimized(struct walk *walk, const struct deoptimization *notes) {
    const struct place *place = sites_generated(walk->view, notes->pc, true);
    struct registers caller =
        frame_registers(walk->arch, notes->caller_pc, notes->caller_sp, notes->caller_fp);
    if (!place || place->blob->kind != BLOB_NMETHOD || !notes->caller_sp)
        return walk_stop(walk, STOP_IN_TRANSITION, "a frame is being deoptimised");
    walk->guessed = false;
    walk->callee = CALLEE_NONE; /* sp may stand anywhere up to the caller's */
    return add_compiled(walk, place, (struct frame){.pc = notes->pc, .deoptimized = true}) &&
           walk_move(walk, &caller, CALLEE_FRAMED_STUB, false) &&
           (!skips_return_barrier(walk) || cross_return_barrier(walk));
}
