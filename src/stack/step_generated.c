/* Frames of compiled methods and of stubs. */
#include <inttypes.h>

#include "hotspot/nmethods.h"
#include "stack/callers.h"

/* Stack arguments may lie between a continuation's oldest frame and its entry. */
#define MAX_ARGUMENT_WORDS 512

struct caller_search {
    struct walk *walk;
    struct blob *blob;
    enum lookahead_exit exit;
};

static uint64_t frame_bytes_at(void *context, uint64_t pc) {
    const struct caller_search *search = context;
    return nmethod_scope_at(search->walk->jvm, search->blob, pc) ? search->blob->info.frame_bytes
                                                                 : 0;
}

static bool accept_method_caller(void *context, enum lookahead_exit exit,
                                 struct registers *caller) {
    struct caller_search *search = context;
    struct walk *walk = search->walk;
    const struct blob *blob = search->blob;
    /* Once the frame is built, a jump out goes to a handler and leaves the frame in place. */
    bool may_be_tail_call =
        walk->registers.pc < blob->frame_complete ||
        (blob->nmethod.is_native_wrapper && !range_contains(blob->info.code, caller->pc)) ||
        register_get(caller, walk->arch->sp) > walk_sp(walk) + WORD;
    search->exit = exit;
    return (exit == EXIT_RETURN || exit == EXIT_KNOWN_PLACE || may_be_tail_call) &&
           calls_java(walk, caller, blob->nmethod.is_native_wrapper ? NULL : blob->nmethod.method);
}

static bool accept_stub_caller(void *context, enum lookahead_exit exit, struct registers *caller) {
    struct caller_search *search = context;
    struct walk *walk = search->walk;
    search->exit = exit;
    if (search->blob->kind != BLOB_ADAPTER)
        return calls_java(walk, caller, NULL) ||
               ((exit == EXIT_RETURN || exit == EXIT_DIRECT_JUMP) &&
                is_return_address(walk, caller->pc));
    /* On the way into the interpreter, sp moves and a register keeps the compiled caller's. */
    const struct blob *its_blob = blob_at(walk->jvm, caller->pc);
    if (exit == EXIT_INDIRECT_JUMP && its_blob && its_blob->kind == BLOB_NMETHOD)
        register_set(caller, walk->arch->sp, walk_sender_sp(walk, caller));
    else if (register_get(caller, walk->arch->sp) <
             walk_sp(walk)) /* on the way out, it copies the arguments down */
        register_set(caller, walk->arch->sp, walk_sp(walk));
    return calls_java(walk, caller, NULL);
}

static bool stop_in_blob(struct walk *walk, const struct blob *blob) {
    return walk_stop(walk, STOP_IN_TRANSITION, "the caller of 0x%" PRIx64 " in %s cannot be found",
                     walk->registers.pc, blob->info.name);
}

/* For a pc at which the frame may be half built, or have extra words pushed. */
static bool leave_unsettled_method(struct walk *walk, struct blob *blob) {
    struct caller_search search = {.walk = walk, .blob = blob};
    struct lookahead query = lookahead_in(walk, blob->info.code, &search);
    query.accept = accept_method_caller;
    query.frame_bytes_at = frame_bytes_at;
    struct registers caller;
    if (find_caller(walk, query, &caller))
        return walk_move(walk, &caller, CALLEE_JAVA, is_tail_call(search.exit));

    /* An endless loop reaches neither a call nor a return. */
    caller = caller_above(walk, blob->info.frame_bytes);
    if (walk->registers.pc >= blob->frame_complete &&
        accept_method_caller(&search, EXIT_KNOWN_PLACE, &caller))
        return walk_move(walk, &caller, CALLEE_JAVA, true);
    return stop_in_blob(walk, blob);
}

static bool step_compiled(struct walk *walk, const struct place *place) {
    struct blob *blob = place->blob;
    struct frame frame = {.pc = walk->registers.pc};
    frame.deoptimized = nmethod_is_deopt_handler(blob, frame.pc);
    if (frame.deoptimized) {
        frame.pc = walk_return_slot(walk, walk_sp(walk) + (uint64_t)blob->original_pc_offset, 0);
        place = range_contains(blob->info.code, frame.pc)
                    ? sites_generated(&walk->walker->sites, frame.pc, true)
                    : NULL;
    }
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
    if (!frame.deoptimized && (walk->callee == CALLEE_NONE || walk->callee == CALLEE_LEAF))
        return leave_unsettled_method(walk, blob);
    struct registers caller = caller_above(walk, blob->info.frame_bytes);
    return walk_move(walk, &caller, CALLEE_JAVA, false);
}

/* Where native code called Java code. It saved the anchor of the Java frames further up. */
static bool leave_entry_frame(struct walk *walk) {
    uint64_t fp = walk_fp(walk);
    uint64_t wrapper = walk_slot(walk, fp, walk->jvm->layout.quirks.call_wrapper_slot);
    if (wrapper <= fp ||
        !anchor_read(walk->jvm, walk->stack,
                     wrapper + walk->jvm->layout.field.call_wrapper_anchor.place, &walk->anchor)) {
        walk->anchor = (struct anchor){0};
        return walk_stop(walk, STOP_BAD_FRAME, "the entry frame at 0x%" PRIx64 " cannot be read",
                         fp);
    }
    if (walk->anchor.sp <= fp)
        walk->anchor = (struct anchor){0};
    struct registers caller = caller_from_record(walk, fp, fp + 2 * WORD);
    return walk_move(walk, &caller, CALLEE_LEAF, false);
}

static void note_upcall_anchor(struct walk *walk, const struct blob *blob) {
    const typeof(walk->jvm->layout.field) *field = &walk->jvm->layout.field;
    uint64_t offset;
    struct anchor anchor;
    if (vm_field_read(&walk->jvm->memory, blob->info.whole.begin, field->upcall_data_offset,
                      &offset) &&
        anchor_read(walk->jvm, walk->stack,
                    walk_sp(walk) + (uint32_t)offset + field->upcall_data_anchor.place, &anchor) &&
        anchor.sp > walk_sp(walk))
        walk->anchor = anchor;
}

static bool is_in_continuation_run(struct walk *walk, const struct registers *frame) {
    int bci;
    if (!calls_java(walk, frame, NULL))
        return false;
    const struct java_method *method =
        range_contains(walk->jvm->interpreter, frame->pc)
            ? interpreted_frame_method(walk, register_get(frame, walk->arch->fp), &bci)
            : sites_generated(&walk->walker->sites, frame->pc, true)->sites->method;
    return method && strcmp(method->name, "jdk.internal.vm.Continuation.run") == 0;
}

/* A virtual thread thaws a few frames at a time. The oldest of those returns to a barrier. */
static bool cross_return_barrier(struct walk *walk) {
    uint64_t entry_frame = walk->jvm->layout.quirks.continuation_entry_bytes + 2 * WORD;
    for (uint64_t words = 0; words < MAX_ARGUMENT_WORDS; words++) {
        struct registers carrier = caller_above(walk, words * WORD + entry_frame);
        if (is_in_continuation_run(walk, &carrier))
            return walk_add_gap(walk, "frames are missing here: the virtual thread's older frames "
                                      "are frozen in the heap") &&
                   walk_move(walk, &carrier, CALLEE_JAVA, false);
    }
    return walk_stop(walk, STOP_BAD_FRAME, "the carrier of this virtual thread cannot be found");
}

/* While a deoptimised frame is unpacked, the interpreted frames above are not yet filled in. */
static bool is_unpacking(struct walk *walk, const struct blob *blob, uint64_t caller_pc) {
    const struct java_thread *thread = walk->thread->java;
    return blob->kind == BLOB_DEOPTIMIZATION &&
           (walk->callee != CALLEE_FRAMED_STUB ||
            (range_contains(walk->jvm->interpreter, caller_pc) && thread &&
             thread->is_deoptimizing));
}

static bool leave_stub(struct walk *walk, struct blob *blob) {
    uint64_t frame_bytes = blob->info.frame_bytes;
    struct registers by_size = caller_above(walk, frame_bytes), caller;
    if (is_unpacking(walk, blob, by_size.pc))
        return walk_stop(walk, STOP_IN_TRANSITION, "a frame is being deoptimised");
    if (frame_bytes && walk->callee == CALLEE_FRAMED_STUB)
        return walk_move(walk, &by_size, CALLEE_FRAMED_STUB, false);
    if (blob->kind == BLOB_UPCALL && walk->callee == CALLEE_JAVA)
        note_upcall_anchor(walk, blob);

    struct caller_search search = {.walk = walk, .blob = blob};
    struct lookahead query = lookahead_in(walk, blob->info.code, &search);
    query.accept = accept_stub_caller;
    if (find_caller(walk, query, &caller)) {
        bool from_java = blob->kind == BLOB_ADAPTER || search.exit == EXIT_INDIRECT_JUMP;
        return walk_move(walk, &caller, from_java ? CALLEE_JAVA : CALLEE_LEAF,
                         is_tail_call(search.exit));
    }
    if (frame_bytes && walk->callee != CALLEE_NONE && calls_java(walk, &by_size, NULL))
        return walk_move(walk, &by_size, CALLEE_FRAMED_STUB, true);
    return stop_in_blob(walk, blob);
}

/* A crash can leave the pc in free space or in a blob's data, just after the call that went there.
 */
static bool step_outside_code(struct walk *walk, const struct blob *blob) {
    uint64_t pc = walk->registers.pc;
    if (walk->callee != CALLEE_NONE)
        return walk_stop(
            walk, STOP_BAD_FRAME,
            "the return address 0x%" PRIx64 " is in no readable code of the code cache", pc);
    const char *note = blob ? "in the code cache, but in a header or data and not in code"
                            : "in the code cache, but in no readable blob";
    struct registers caller;
    if (!walk_add(walk, sites_unknown(&walk->walker->sites, note), (struct frame){.pc = pc}))
        return false;
    if (caller_at_entry(walk, &caller) &&
        (calls_java(walk, &caller, NULL) || is_return_address(walk, caller.pc)))
        return walk_move(walk, &caller, CALLEE_LEAF, true);
    return walk_stop(walk, STOP_BAD_FRAME, "the pc 0x%" PRIx64 " is not in code", pc);
}

bool step_generated(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    const struct place *place =
        sites_generated(&walk->walker->sites, pc, walk->callee != CALLEE_NONE);
    struct blob *blob = place ? place->blob : NULL;
    if (!blob || !range_contains(blob->info.code, pc))
        return step_outside_code(walk, blob);
    if (blob->kind == BLOB_NMETHOD)
        return step_compiled(walk, place);
    bool is_entry = pc == walk->jvm->call_stub_return;
    if (!is_entry && walk->callee != CALLEE_NONE && walk->callee != CALLEE_LEAF &&
        blob->kind == BLOB_CONTINUATION)
        return cross_return_barrier(walk);
    if (walk->callee == CALLEE_JAVA && !is_entry && blob->kind != BLOB_UPCALL)
        return walk_stop(walk, STOP_BAD_FRAME, "a Java frame returns into %s", blob->info.name);
    return walk_add(walk, place, (struct frame){.pc = pc}) &&
           (is_entry ? leave_entry_frame(walk) : leave_stub(walk, blob));
}
