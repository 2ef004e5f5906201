/* Interpreted frames, including those that are still being built or have just been removed. */
#include <inttypes.h>

#include "hotspot/classes/methods.h"
#include "hotspot/code/stubs.h"
#include "hotspot/layout/known_names.h"
#include "unwind/callers.h"
#include "unwind/values/frame_locals.h"
#include "unwind/values/frame_locks.h"
#include "unwind/values/frame_references.h"

/* From the end of a frame to the jump to its caller, or to the handler that the VM finds there. */
#define MAX_EXIT_STEPS 16
#define MAX_THROW_STEPS 48
/* From a barrier's call to the dispatch of the next bytecode. */
#define MAX_BARRIER_STEPS 256
/* From the start of its codelet to where an exception's arrival has cleared the last sp. */
#define RETHROW_ENTRY_BYTES 128

static bool add_codelet(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    return walk_add(walk, sites_generated(walk->view, pc, false), (struct frame){.pc = pc});
}

static bool add_method(struct walk *walk, const struct java_method *method, int bci) {
    return walk_add(walk, sites_interpreted(walk->view, method, bci),
                    (struct frame){.pc = walk->registers.pc});
}

static bool stop_in_transition(struct walk *walk, const char *doing) {
    return add_codelet(walk) &&
           walk_stop(walk, STOP_IN_TRANSITION, "the interpreter was %s a frame", doing);
}

/*
 * On AArch64 an interpreted caller's sp lies below all of its possible operands, and the callee's
 * frame takes the room of the unused ones (generate_fixed_frame in
 * templateInterpreterGenerator_aarch64.cpp). Only its fp matters, so keep its sp rising.
 */
static bool move_to_caller(struct walk *walk, struct registers caller, uint64_t least_sp) {
    if (range_contains(walk->view->jvm->interpreter, caller.pc))
        register_set(&caller, walk->arch->sp, MAX(register_get(&caller, walk->arch->sp), least_sp));
    /* An intrinsic's entry may call out with no frame (generate_math_entry), so sp is the same. */
    if (least_sp == walk_sp(walk))
        walk->callee = CALLEE_NONE;
    return walk_move(walk, &caller, CALLEE_JAVA, false);
}

static bool accept_after_exit(void *context, enum lookahead_exit exit, struct registers *caller) {
    (void)exit;
    struct walk *walk = context;
    bool is_gone =
        register_get(caller, walk->arch->fp) == walk_fp(walk) || walk_sp(walk) == walk_fp(walk);
    return is_gone && calls_java(walk, caller, NULL);
}

/* The frame is gone if only its record is left, or if the code returns without restoring fp. */
static bool find_caller_after_exit(struct walk *walk, unsigned exits, struct registers *caller) {
    struct lookahead query = lookahead_in(walk, walk->view->jvm->interpreter, walk);
    query.accept = accept_after_exit;
    query.max_steps = exits == EXIT_THROW ? MAX_THROW_STEPS : MAX_EXIT_STEPS;
    query.stop_at_calls = exits != EXIT_THROW;
    return find_caller(walk, query, exits, caller);
}

static bool handles_exceptions(const struct named_code *codelet) {
    return strcmp(codelet->name, NAME_EXCEPTION_CODELET) == 0;
}

/*
 * On AArch64 a collector's barrier pushes a frame record inside the running frame (load_at in
 * g1BarrierSetAssembler_aarch64.cpp). A true caller would have noted its last sp.
 */
static bool has_barrier_record(struct walk *walk) {
    uint64_t outer = walk_slot(walk, walk_fp(walk), 0);
    int bci;
    return outer > walk_fp(walk) && interpreted_frame_method(walk, outer, &bci) &&
           !walk_slot(walk, outer, walk->view->layout->quirks.slots.last_sp);
}

static void leave_record(struct walk *walk) {
    register_set(&walk->registers, walk->arch->fp, walk_slot(walk, walk_fp(walk), 0));
}

static bool accept_outer_record(void *context, enum lookahead_exit exit, struct registers *next) {
    (void)exit;
    struct walk *walk = context;
    return register_get(next, walk->arch->fp) == walk_slot(walk, walk_fp(walk), 0);
}

/* Outside a method's entry fp may be a compiled caller's, so the code has to confirm it. */
static bool leave_barrier_record(struct walk *walk, const struct named_code *codelet) {
    struct lookahead query = lookahead_in(walk, codelet->range, walk);
    query.accept = accept_outer_record;
    query.max_steps = MAX_BARRIER_STEPS;
    struct registers next;
    if (!has_barrier_record(walk) || !find_caller(walk, query, EXIT_INDIRECT_JUMP, &next))
        return false;
    leave_record(walk);
    return true;
}

static bool accept_at_entry(void *context, enum lookahead_exit exit, struct registers *caller) {
    struct walk *walk = context;
    /* Room for the locals has moved sp, so only the register has the caller's. */
    if (!(exit & EXITS_RETURNING))
        register_set(caller, walk->arch->sp, walk_sender_sp(walk, caller));
    return calls_java(walk, caller, NULL);
}

/* In generate_fixed_frame, the mirror's load barrier pushes registers where the bcp will be. */
static bool lacks_its_bcp(struct walk *walk) {
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    uint64_t fp = walk_fp(walk);
    if (walk_sp(walk) > fp + (uint64_t)slots->bcp * WORD)
        return true;
    const struct java_method *method = method_at(walk->view, walk_slot(walk, fp, slots->method));
    return method && !method->is_native &&
           walk_slot(walk, fp, slots->bcp) != method->bytecodes.begin;
}

/* In a method's entry, before its frame is whole. Some intrinsic methods never build one. */
static bool step_entering(struct walk *walk, const struct named_code *codelet,
                          struct frame_push push) {
    const struct arch *arch = walk->arch;
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    uint64_t pc = walk->registers.pc, sp = walk_sp(walk), fp = walk_fp(walk);
    uint64_t method = register_get(&walk->registers, arch->method_register);
    uint64_t sender_sp = walk_sender_sp(walk, &walk->registers);
    struct registers caller;
    if (!push.code.end || pc <= push.code.begin) {
        struct lookahead query = lookahead_in(walk, codelet->range, walk);
        query.accept = accept_at_entry;
        query.entry = push.code.begin;
        if (!find_caller(walk, query, EXITS_CERTAIN | EXIT_DIRECT_JUMP, &caller))
            return stop_in_transition(walk, "entering");
        /* A barrier may have the method's register on the stack. */
        uint64_t restored = register_get(&caller, arch->method_register);
        if (method_at(walk->view, restored))
            method = restored;
    } else if (pc < push.code.end) {
        caller = caller_from_record(walk, sp + push.record_offset, sender_sp);
    } else {
        int64_t built_down_to = (int64_t)(sp - fp) / (int64_t)WORD;
        if (built_down_to <= slots->method)
            method = walk_slot(walk, fp, slots->method);
        if (built_down_to <= slots->sender_sp)
            sender_sp = walk_slot(walk, fp, slots->sender_sp);
        caller = caller_from_record(walk, fp, sender_sp);
    }
    if (!calls_java(walk, &caller, NULL))
        return stop_in_transition(walk, "entering");
    const struct java_method *entered = method_at(walk->view, method);
    return (entered ? add_method(walk, entered, 0) : add_codelet(walk)) &&
           move_to_caller(walk, caller, sp);
}

/*
 * A frame notes its last sp only while it calls Java code (prepare_to_jump_from_interpreted in
 * interp_masm_x86.cpp). If it is running and still has one, then fp belongs to a caller, and there
 * may be compiled frames in between.
 */
static bool is_running_frame(const struct walk *walk, const struct named_code *codelet) {
    return !walk_slot(walk, walk_fp(walk), walk->view->layout->quirks.slots.last_sp) ||
           strstr(codelet->name, "invoke") || strstr(codelet->name, PART_RETURN_ENTRIES) ||
           (handles_exceptions(codelet) &&
            walk->registers.pc - codelet->range.begin < RETHROW_ENTRY_BYTES);
}

/* The frame itself may be sound, and then its callers need not be lost. */
static bool pass_unreadable_method(struct walk *walk, const struct registers *caller) {
    static const char NOTE[] = "interpreted Java code whose method cannot be read";
    uint64_t fp = walk_fp(walk);
    if (fp <= walk_sp(walk) ||
        (register_get(caller, walk->arch->sp) <= fp &&
         register_get(caller, walk->arch->fp) <= fp) ||
        !code_cache_contains(walk->view, caller->pc))
        return walk_stop(walk, STOP_BAD_FRAME, "there is no interpreted frame at 0x%" PRIx64, fp);
    return walk_add_unnamed(walk, sites_unknown(walk->view, NOTE),
                            (struct frame){.pc = walk->registers.pc}) &&
           move_to_caller(walk, *caller, fp + 2 * WORD);
}

bool add_interpreted_contents(struct walk *walk) {
    return add_interpreted_locks(walk) &&
           (!walk->walker->reads_locals || add_interpreted_locals(walk)) &&
           (!walk->walker->reads_references || add_interpreted_references(walk));
}

static bool step_whole_frame(struct walk *walk) {
    const struct interpreter_slots *slots = &walk->view->layout->quirks.slots;
    uint64_t fp = walk_fp(walk);
    int bci;
    const struct java_method *method =
        fp > walk_sp(walk) ? interpreted_frame_method(walk, fp, &bci) : NULL;
    if (!method && walk->callee == CALLEE_NONE)
        return stop_in_transition(walk, "changing");
    struct registers caller = caller_from_record(walk, fp, walk_slot(walk, fp, slots->sender_sp));
    if (!method)
        return pass_unreadable_method(walk, &caller);
    /* The frame's copy of the bcp is updated only for calls (save_bcp in interp_masm_x86.hpp). */
    uint64_t live_bcp = register_get(&walk->registers, walk->arch->bcp_register);
    if (is_running(walk) && range_contains(method->bytecodes, live_bcp))
        bci = (int)(live_bcp - method->bytecodes.begin);
    return add_method(walk, method, bci) && add_interpreted_contents(walk) &&
           walk_note_return_slot(walk, fp + WORD) && move_to_caller(walk, caller, fp + 2 * WORD);
}

bool step_interpreted(struct walk *walk) {
    uint64_t pc = walk->registers.pc;
    const struct named_code *codelet = is_running(walk) ? codelet_at(walk->view, pc) : NULL;
    if (!codelet)
        return step_whole_frame(walk);

    struct registers caller;
    if (find_caller_after_exit(walk, EXITS_RETURNING, &caller) ||
        (handles_exceptions(codelet) && find_caller_after_exit(walk, EXIT_THROW, &caller)))
        return add_codelet(walk) && move_to_caller(walk, caller, walk_sp(walk));
    if (strstr(codelet->name, PART_METHOD_ENTRY)) {
        struct frame_push push =
            walk->arch->find_frame_push(memory_reader(&walk->view->memory), codelet->range);
        bool has_record = push.code.end && pc >= push.code.end;
        if (has_record && has_barrier_record(walk))
            leave_record(walk);
        if (!has_record || lacks_its_bcp(walk))
            return step_entering(walk, codelet, push);
    }
    int bci;
    if (interpreted_frame_method(walk, walk_fp(walk), &bci) ? is_running_frame(walk, codelet)
                                                            : leave_barrier_record(walk, codelet))
        return step_whole_frame(walk);
    /* On-stack replacement removes the frame and jumps to the nmethod (TemplateTable::branch). */
    if (find_caller_after_exit(walk, EXIT_INDIRECT_JUMP, &caller))
        return add_codelet(walk) && move_to_caller(walk, caller, walk_sp(walk));
    return is_running_frame(walk, codelet) ? step_whole_frame(walk)
                                           : stop_in_transition(walk, "leaving");
}
