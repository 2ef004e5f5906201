/* Frames of stubs: runtime stubs, adapters, intrinsics, and those that unwind an exception. */
#include "hotspot/code/stubs.h"
#include "hotspot/layout/known_names.h"
#include "unwind/callers.h"

/* The most that a stub pushes around a call, beyond its frame. */
#define MOST_PUSHED (8 * WORD)

struct stub_search {
    struct walk *walk;
    const struct blob *blob;
    bool is_unwinding;
    enum lookahead_exit exit;
};

static bool accept_adapter_caller(struct walk *walk, enum lookahead_exit exit,
                                  struct registers *caller) {
    /* Into the interpreter, sp moves and a register keeps the caller's (gen_c2i_adapter). */
    const struct blob *its_blob = blob_at(walk->view, caller->pc);
    if (exit == EXIT_INDIRECT_JUMP && its_blob && its_blob->kind == BLOB_NMETHOD)
        register_set(caller, walk->arch->sp, walk_sender_sp(walk, caller));
    /* Out of the interpreter, the adapter copies the arguments down (gen_i2c_adapter). */
    else if (register_get(caller, walk->arch->sp) < walk_sp(walk))
        register_set(caller, walk->arch->sp, walk_sp(walk));
    return calls_java(walk, caller, NULL);
}

/* JDK 8 takes sp from fp when it unwinds, for method handles only (c1_Runtime1_aarch64.cpp). */
static bool took_sp_from_fp(const struct stub_search *search, const struct registers *caller) {
    uint64_t sp = register_get(caller, search->walk->arch->sp);
    return sp == register_get(caller, search->walk->arch->fp) &&
           sp > walk_sp(search->walk) + search->blob->info.frame_bytes + MOST_PUSHED;
}

static bool accept_stub_caller(void *context, enum lookahead_exit exit, struct registers *caller) {
    struct stub_search *search = context;
    struct walk *walk = search->walk;
    search->exit = exit;
    if (search->blob->kind == BLOB_ADAPTER)
        return accept_adapter_caller(walk, exit, caller);
    if (search->is_unwinding && took_sp_from_fp(search, caller))
        return false;
    if (exit == EXIT_RESUME)
        return can_resume(walk, caller);
    if (exit == EXIT_THROW)
        return is_java_frame(walk, caller);
    if (exit == EXIT_KNOWN_PLACE) /* C1 records no scope at an unlock (MonitorExitStub) */
        return is_java_frame(walk, caller) ||
               (code_cache_contains(walk->view, caller->pc) && is_return_address(walk, caller->pc));
    /* A stub with a frame may jump to another that shares it, and old return addresses abound. */
    bool is_gone =
        (exit & EXITS_RETURNING) || (exit == EXIT_DIRECT_JUMP && !search->blob->info.frame_bytes);
    return calls_java(walk, caller, NULL) || (is_gone && is_return_address(walk, caller->pc));
}

/* An upcall stub saves the outer frames' anchor (frame::sender_for_upcall_stub_frame). */
static void note_upcall_anchor(struct walk *walk, const struct blob *blob) {
    const typeof(walk->view->layout->field) *field = &walk->view->layout->field;
    struct word offset = view_read(walk->view, blob->info.whole.begin, field->upcall_data_offset);
    struct anchor anchor;
    if (is_read(offset) &&
        anchor_read(walk->view, walk->stack,
                    walk_sp(walk) + (uint32_t)offset.value + field->upcall_data_anchor.place,
                    &anchor) &&
        anchor.sp > walk_sp(walk))
        walk->anchor = anchor;
}

static enum callee callee_after(const struct blob *blob, enum lookahead_exit exit) {
    if (exit == EXIT_RESUME)
        return CALLEE_NONE;
    if (exit == EXIT_THROW || exit == EXIT_KNOWN_PLACE)
        return CALLEE_FRAMED_STUB;
    return blob->kind == BLOB_ADAPTER || exit == EXIT_INDIRECT_JUMP ? CALLEE_JAVA : CALLEE_LEAF;
}

static bool look_ahead(struct walk *walk, const struct place *place, struct registers *caller,
                       enum lookahead_exit *exit) {
    /* The likeliest reading comes first, since a stale word can pass for a return address. */
    static const unsigned USUAL[] = {EXITS_CERTAIN, EXITS_TAIL_CALLING, EXIT_RESUME, 0};
    static const unsigned UNWINDING[] = {EXITS_CERTAIN, EXIT_THROW, EXIT_RESUME, EXITS_TAIL_CALLING,
                                         0};
    const struct blob *blob = place->blob;
    const char *name = place->sites->name ?: "";
    struct stub_search search = {
        .walk = walk, .blob = blob, .is_unwinding = is_unwinding_stub(name)};
    struct lookahead query = lookahead_in(walk, blob->info.code, &search);
    query.accept = accept_stub_caller;
    query.exception_pc_slot = walk_exception_pc_slot(walk);
    if (walk->thread->java && blob->info.frame_bytes) {
        const typeof(walk->view->layout->field) *field = &walk->view->layout->field;
        query.anchor_slot =
            walk->thread->java->address + field->thread_anchor.place + field->anchor_sp.place;
        query.anchored_frame_bytes = blob->info.frame_bytes;
    }
    const unsigned *exits = search.is_unwinding ? UNWINDING : USUAL;
    unsigned possible = passes_exception_pc(name) ? ~0U : ~(unsigned)EXIT_THROW;
    while (*exits && !find_caller(walk, query, *exits & possible, caller))
        exits++;
    *exit = search.exit;
    return *exits;
}

static bool leave_calling_stub(struct walk *walk, const struct blob *blob,
                               const struct registers *caller) {
    struct stub_frame own = {blob, walk->registers.pc, walk_sp(walk)};
    if (!walk_move(walk, caller, CALLEE_FRAMED_STUB, false))
        return false;
    walk->called_stub = own;
    return true;
}

/*
 * The interpreted frames that replace a compiled one hold garbage until
 * Deoptimization::unpack_frames fills them in. Only the vframeArray of that instant names the
 * method, and a sample has none.
 */
static bool pass_unfilled_frames(struct walk *walk, struct registers frame) {
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    for (const struct named_code *codelet; (codelet = codelet_at(walk->view, frame.pc)) &&
                                           strstr(codelet->name, PART_DEOPT_ENTRIES);) {
        uint64_t fp = register_get(&frame, walk->arch->fp);
        frame = caller_from_record(walk, fp, walk_slot(walk, fp, slots->sender_sp));
        if (register_get(&frame, walk->arch->fp) <= fp)
            break;
    }
    if (!calls_java(walk, &frame, NULL))
        return walk_stop(walk, STOP_IN_TRANSITION, "a frame is being deoptimised");
    return walk_add_gap(walk, "a frame is missing here: it is being deoptimised") &&
           walk_move(walk, &frame, CALLEE_JAVA, false);
}

bool leave_stub(struct walk *walk, const struct place *place) {
    const struct blob *blob = place->blob;
    const struct java_thread *java = walk->thread->java;
    if (blob->kind == BLOB_DEOPTIMIZATION && java && java->is_deoptimizing &&
        walk_first_java(walk) == walk->walker->frames.count)
        return step_deoptimized(walk, &java->deoptimization);
    uint64_t frame_bytes = blob->info.frame_bytes;
    struct registers by_size = caller_above(walk, frame_bytes), caller;
    if (frame_bytes && walk->callee == CALLEE_FRAMED_STUB)
        return leave_calling_stub(walk, blob, &by_size);
    if (blob->kind == BLOB_UPCALL && walk->callee == CALLEE_JAVA)
        note_upcall_anchor(walk, blob);

    /* The anchor lacks a pc until the call has pushed one (JavaFrameAnchor::make_walkable). */
    if (frame_bytes && walk->anchor.sp - walk_sp(walk) <= MOST_PUSHED) {
        caller = caller_above(walk, walk->anchor.sp - walk_sp(walk) + frame_bytes);
        if (!walk->anchor.pc && is_java_frame(walk, &caller))
            return walk_move(walk, &caller, CALLEE_FRAMED_STUB, false);
    }

    enum lookahead_exit exit;
    bool has_caller = look_ahead(walk, place, &caller, &exit);
    if (has_caller && walk->thread->is_sampled && blob->kind == BLOB_DEOPTIMIZATION &&
        walk->callee != CALLEE_JAVA && range_contains(walk->view->jvm->interpreter, caller.pc))
        return pass_unfilled_frames(walk, caller);
    if (has_caller)
        return walk_move(walk, &caller, callee_after(blob, exit), exit & EXITS_TAIL_CALLING);
    /* A stub that only throws never takes its frame down, but fp shows that the frame is whole. */
    bool has_frame =
        walk->callee != CALLEE_NONE || walk_fp(walk) + 2 * WORD == walk_sp(walk) + frame_bytes;
    /* A sample has no anchor to lead past a stub that is looking for an exception handler. */
    if (frame_bytes && has_frame &&
        (calls_java(walk, &by_size, NULL) ||
         (walk->thread->is_sampled && is_java_frame(walk, &by_size))))
        return walk_move(walk, &by_size, CALLEE_FRAMED_STUB, true);
    return stop_in_blob(walk, blob);
}
